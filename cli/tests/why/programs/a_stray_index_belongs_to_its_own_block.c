// builds: -O0 -fsanitize=address
// summary: at offset 28 of a block of 8 bytes
#include <stdlib.h>

int main(void) {
    int *first = malloc(8); /* ADDRESS */
    int *second = malloc(12); /* NEVER */
    first[7] = 1; /* FAILURE */
}
