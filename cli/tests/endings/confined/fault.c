/* A fault is recorded, and kills by its own signal. */
// run: signal 11 SIGSEGV

#include <confine.h>

static int *volatile nowhere;

int main(int argc, char **argv) {
    CONFINE(prctl);
    *nowhere = 1; /* crash */
}
