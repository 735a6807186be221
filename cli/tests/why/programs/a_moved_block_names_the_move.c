// builds: -O0 -fsanitize=address
// summary: that has been freed
#include <stdlib.h>

int main(void) {
    int *numbers = calloc(2, sizeof *numbers);
    int *first = numbers;
    numbers = realloc(numbers, 4096); /* FREED: moves the block, and frees the old one */
    return *first; /* FAILURE */
}
