/* A handler that logs and dies leaves the fault's stack, not its own. */
// run: signal 11 SIGSEGV

#include <signal.h>
#include <unistd.h>

static int *volatile nowhere;

static void handler(int number) {
    if (write(1, "caught\n", 7) == 7) /* reached 1 */
        signal(number, SIG_DFL);
    raise(number);
}

int main(int argc, char **argv) {
    signal(SIGSEGV, handler);
    *nowhere = 1; /* crash */
}
