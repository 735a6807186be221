/* A crash fails the open run, and is counted once. */
// profile: full
// profile: light
// run: passed good
// run: signal 11 SIGSEGV bad

#include <culprit.h>

static int *volatile nowhere;

int main(int argc, char **argv) {
    culprit_begin("good");
    culprit_end(0);
    culprit_begin("bad");
    if (argc == 1) /* reached 2 */
        *nowhere = 1; /* crash */
    culprit_end(0);
}
