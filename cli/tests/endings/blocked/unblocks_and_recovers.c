/* A jump restores the mask out of our sight. The handler must then run. */
// run: exit 11

#include <setjmp.h>
#include <signal.h>
#include <unistd.h>

static int *volatile nowhere;

int main(int argc, char **argv) {
    sigset_t all;
    sigjmp_buf before;
    signal(SIGSEGV, _exit);
    sigfillset(&all);
    if (sigsetjmp(before, 1) == 0) {
        sigprocmask(SIG_SETMASK, &all, NULL);
        siglongjmp(before, 1);
    }
    *nowhere = 1;
}
