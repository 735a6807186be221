/* Each kind of fault kills by its own signal. */
// run: signal 7 SIGBUS

#include <confine.h>
#include <stdio.h>
#include <sys/mman.h>

int main(int argc, char **argv) {
    volatile char *past_the_end = mmap(0, 1, PROT_READ, MAP_SHARED, fileno(tmpfile()), 0);
    CONFINE(prctl);
    return *past_the_end; /* crash */
}
