/* abort ends the process even if its handler returns. */
// run: signal 6 SIGABRT

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static void handler(int number) {
    write(1, "caught\n", 7);
}

int main(int argc, char **argv) {
    signal(SIGABRT, handler);
    abort(); /* crash */
}
