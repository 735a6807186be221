/* The program reads back what it blocked, and a signal that is sent waits as any other. */
// run: signal 11 SIGSEGV

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static int *volatile nowhere;

static void show(const sigset_t *set) {
    for (int number = 1; number < NSIG; number++)
        putchar('0' + sigismember(set, number));
    putchar('\n');
    fflush(stdout);
}

static void change(int how, const sigset_t *set) {
    sigset_t now;
    sigprocmask(how, set, NULL);
    sigprocmask(SIG_BLOCK, NULL, &now);
    show(&now);
}

int main(int argc, char **argv) {
    sigset_t all, one, pending;
    struct sigaction action = {.sa_handler = _exit};
    sigfillset(&all);
    sigemptyset(&one);
    sigaddset(&one, SIGSEGV);

    action.sa_mask = all;
    sigaction(SIGFPE, &action, NULL);
    sigaction(SIGFPE, NULL, &action);
    show(&action.sa_mask);

    change(SIG_BLOCK, &one);
    change(SIG_BLOCK, &all);
    for (int number = 1; number < 32; number++) {
        if (number == SIGKILL || number == SIGSTOP)
            continue;
        change(SIG_BLOCK, &all);
        kill(getpid(), number);
        sigpending(&pending);
        show(&pending);
        printf("%d\n", sigwaitinfo(&all, NULL));
    }
    change(SIG_UNBLOCK, &one);
    change(SIG_UNBLOCK, &all);
    change(SIG_BLOCK, &all);
    for (int number = 1; number < NSIG; number++) {
        sigemptyset(&pending);
        sigaddset(&pending, number);
        sigprocmask(SIG_UNBLOCK, &pending, NULL);
    }
    sigprocmask(SIG_BLOCK, NULL, &pending);
    printf("%d\n", sigismember(&pending, SIGSEGV));
    change(SIG_SETMASK, &one);
    *nowhere = 1; /* crash */
}
