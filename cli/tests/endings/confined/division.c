/* Each kind of fault kills by its own signal. */
// run: signal 8 SIGFPE

#include <confine.h>

int main(int argc, char **argv) {
    volatile int zero = 0;
    CONFINE(prctl);
    return argc / zero; /* crash */
}
