/* A child that shares our memory must not write its ending in our dump. */
// run: unfinished

#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv) {
    if (vfork() == 0) { /* reached 1 */
        signal(SIGSEGV, SIG_DFL);
        _exit(3);
    }
    wait(NULL);
    raise(SIGKILL);
}
