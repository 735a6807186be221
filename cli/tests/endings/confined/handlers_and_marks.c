/* Nothing that the program does makes the runtime call what the program does not. */
// run: exit 0 ./program

#include <confine.h>
#include <culprit.h>
#include <signal.h>
#include <unistd.h>

static int *volatile nowhere;

static void leave(int number) {
    _exit(write(1, "handled\n", 8) != 8);
}

int main(int argc, char **argv) {
    CONFINE(prctl, ALLOW(rt_sigaction));
    culprit_begin("lost");
    culprit_end(0);
    if (signal(SIGSEGV, leave) == SIG_DFL) /* reached 1 */
        *nowhere = 1;
    return 1;
}
