/* A crash outside every run fails the process. */
// run: signal 11 SIGSEGV ./program
// run: passed good

#include <culprit.h>

static int *volatile nowhere;

int main(int argc, char **argv) {
    culprit_begin("good");
    culprit_end(0);
    *nowhere = 1; /* crash */
}
