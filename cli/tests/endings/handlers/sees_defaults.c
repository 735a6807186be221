/* The program sees its own actions, never the runtime's. */
// flags: -O2
// flags: -O2 -std=c11 -D_POSIX_C_SOURCE=200809L
// run: exit 0

#include <signal.h>
#include <stdio.h>

static void handler(int number) {}

static void show(int number) {
    struct sigaction action;
    sigaction(number, NULL, &action);
    printf("%d %d %x %d, ", action.sa_handler == SIG_DFL, action.sa_handler == handler,
           action.sa_flags, sigismember(&action.sa_mask, number));
}

int main(int argc, char **argv) {
    for (int number = 1; number < 32; number++) {
        show(number);
        printf("%d ", signal(number, handler) == SIG_DFL);
        show(number);
        printf("%d ", signal(number, SIG_DFL) == handler);
        show(number);
        puts("");
    }
}
