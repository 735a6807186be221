/* A worker inherits a full mask. The program's handler does not run, as in a plain build. */
// flags: -O2
// flags: -O1 -fsanitize=address
// run: signal 11 SIGSEGV

#include <pthread.h>
#include <signal.h>
#include <unistd.h>

static int *volatile nowhere;

static void *work(void *unused) {
    *nowhere = 1; /* crash */
    return unused;
}

int main(int argc, char **argv) {
    sigset_t all;
    pthread_t worker;
    signal(SIGSEGV, _exit);
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    pthread_create(&worker, NULL, work, NULL);
    pthread_join(worker, NULL);
}
