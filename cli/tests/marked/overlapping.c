/* A run records all that held in the process while it was open, on any thread. */
// profile: full
// profile: light
// run: signal 11 SIGSEGV long
// run: passed short
// run: passed short

#include <culprit.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static int *volatile nowhere;
static volatile int zero;

static void *request(void *second) {
    culprit_begin("short");
    if (!second) { /* reached 1 2 3 */
        if (zero) /* reached 1 2 */
            puts("first");
    } else if (zero) /* reached 1 3 */
        puts("second");
    culprit_end(0);
    return NULL;
}

static void in_thread(void *argument) {
    pthread_t thread;
    pthread_create(&thread, NULL, request, argument);
    pthread_join(thread, NULL);
}

int main(int argc, char **argv) {
    culprit_begin("long");
    if (argc != 1) /* reached 1 */
        return 1;
    in_thread(NULL);
    in_thread(argv);
    *nowhere = 1; /* crash */
}
