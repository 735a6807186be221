/* A handler that aborts leaves the fault's stack too. */
// run: signal 6 SIGABRT

#include <signal.h>
#include <stdlib.h>

static int *volatile nowhere;

static void handler(int number) {
    abort();
}

int main(int argc, char **argv) {
    signal(SIGSEGV, handler);
    *nowhere = 1; /* crash */
}
