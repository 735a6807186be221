/* SA_RESETHAND lets the fault happen again, fatally. */
// run: signal 11 SIGSEGV

#include <signal.h>
#include <stdio.h>

static int *volatile nowhere;

static void handler(int number, siginfo_t *info, void *context) {
    sigset_t blocked;
    sigprocmask(SIG_BLOCK, NULL, &blocked);
    printf("at %p, blocking %d and %d\n", info->si_addr, sigismember(&blocked, SIGSEGV),
           sigismember(&blocked, SIGINT));
    fflush(stdout);
}

int main(int argc, char **argv) {
    struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | SA_RESETHAND};
    sigaction(SIGSEGV, &action, NULL);
    nowhere[4] = 1; /* crash */
}
