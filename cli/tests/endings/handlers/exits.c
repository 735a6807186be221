/* A handler that exits has chosen the ending. */
// run: exit 42

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static int *volatile nowhere;

static void handler(int number) {
    _exit(42);
}

int main(int argc, char **argv) {
    signal(SIGSEGV, handler);
    if (argc == 1) /* reached 1 */
        *nowhere = 1;
}
