/* A thread without a run works for the only one that is open. */
// run: signal 11 SIGSEGV test

#include <culprit.h>
#include <pthread.h>

static int *volatile nowhere;

static void *help(void *argument) {
    *nowhere = 1; /* crash */
    return argument;
}

int main(int argc, char **argv) {
    pthread_t thread;
    culprit_begin("test");
    pthread_create(&thread, NULL, help, NULL);
    pthread_join(thread, NULL);
}
