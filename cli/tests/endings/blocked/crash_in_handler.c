/* A handler that blocks everything while it runs. */
// run: signal 11 SIGSEGV

#include <signal.h>
#include <stddef.h>

static int *volatile nowhere;

static void on_child(int number) {
    *nowhere = 1; /* crash */
}

int main(int argc, char **argv) {
    struct sigaction action = {.sa_handler = on_child};
    sigfillset(&action.sa_mask);
    sigaction(SIGCHLD, &action, NULL);
    raise(SIGCHLD);
}
