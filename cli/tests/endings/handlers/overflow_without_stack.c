/* The program's handler cannot run after an overflow, although ours can. */
// run: signal 11 stack-overflow

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static int descend(volatile char *above) { volatile char frame[200]; return *frame = above ? descend(frame) + *above : 0; } /* crash */

static void handler(int number) {
    _exit(1);
}

int main(int argc, char **argv) {
    signal(SIGSEGV, handler);
    return descend(*argv);
}
