/* A caught SIGTERM is no ending. */
// run: exit 0

#include <signal.h>
#include <stdio.h>

static volatile sig_atomic_t stopping;

static void handler(int number) {
    stopping = 1;
}

int main(int argc, char **argv) {
    signal(SIGTERM, handler);
    raise(SIGTERM);
    if (stopping) /* reached 1 */
        puts("stopped cleanly");
}
