/* The C library starts this thread without a call that the linker could wrap. */
// run: signal 11 stack-overflow

#include <threads.h>

static int descend(volatile char *above) { volatile char frame[64] = {*above}; return descend(frame) + *frame; } /* crash */

static int work(void *start) {
    return descend(start);
}

int main(int argc, char **argv) {
    thrd_t worker;
    thrd_create(&worker, work, *argv);
    thrd_join(worker, NULL);
}
