/* The report fails the run, at the second access. */
// flags: -O1 -fsanitize=thread
// errors: ThreadSanitizer: data race
// run: sanitizer data-race

#include <pthread.h>
#include <sched.h>

static volatile long shared, has_written;

static void *work(void *unused) {
    shared = 1;
    __atomic_store_n(&has_written, 1, __ATOMIC_RELAXED);
    return unused;
}

int main(int argc, char **argv) {
    pthread_t worker;
    pthread_create(&worker, NULL, work, NULL);
    while (!__atomic_load_n(&has_written, __ATOMIC_RELAXED))
        sched_yield();
    shared = 2; /* crash */
    pthread_join(worker, NULL);
}
