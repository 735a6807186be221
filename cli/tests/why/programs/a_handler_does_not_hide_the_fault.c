// summary: `*slot` is written through a null pointer
#include <signal.h>
#include <stdlib.h>

int *volatile slot;
volatile int faults;

static void give_up(int number) {
    faults++; /* NEVER */
    abort();
}

int main(void) {
    signal(SIGSEGV, give_up);
    slot = NULL; /* ADDRESS: `slot` becomes NULL */
    *slot = 1; /* FAILURE */
}
