/* A run that crashed has failed, even if the program recovers. */
// run: signal 11 SIGSEGV caught
// run: passed next

#include <culprit.h>
#include <setjmp.h>
#include <signal.h>

static int *volatile nowhere;
static sigjmp_buf safety;

static void handler(int number) {
    siglongjmp(safety, 1);
}

int main(int argc, char **argv) {
    signal(SIGSEGV, handler);
    culprit_begin("caught");
    if (sigsetjmp(safety, 1) == 0)
        *nowhere = 1; /* crash */
    culprit_begin("next");
    culprit_end(0);
}
