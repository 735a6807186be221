// builds: -O0 -fsanitize=address | -O2 -fsanitize=address
// summary: `items[last]` is written at offset 12 of a block of 12 bytes
#include <stdio.h>
#include <stdlib.h>

int main(int count, char **arguments) {
    int wanted = count + 1;
    size_t bytes = wanted * sizeof(int); /* ADDRESS: `bytes` becomes 12 (`wanted` = 3) */
    volatile int *items = malloc(bytes); /* ADDRESS */
    int last = 2 * count - 1; /* ADDRESS: `last` becomes 3 */
    items[last] = 7; /* FAILURE: (`last` = 3) */
}
