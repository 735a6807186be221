/* Threads that crash together leave one whole stack. */
// run: signal 11 SIGSEGV

#include <pthread.h>
#include <sys/wait.h>

static int *volatile nowhere;
static pthread_barrier_t start;

static void *crash(void *argument) {
    pthread_barrier_wait(&start);
    *nowhere = 1; /* crash */
    return argument;
}

int main(int argc, char **argv) {
    pthread_t thread;
    pthread_barrier_init(&start, NULL, 8);
    for (int i = 0; i < 8; i++)
        pthread_create(&thread, NULL, crash, NULL);
    pthread_join(thread, NULL);
}
