// builds: -O1 -fsanitize=address
// summary: in a block of 4 bytes that has been freed
#include <stdlib.h>

void *(*volatile allocate)(size_t) = malloc;
void (*volatile release)(void *) = free;

int main(void) {
    int *cell = allocate(sizeof *cell); /* ADDRESS */
    release(cell); /* FREED */
    return *cell; /* FAILURE */
}
