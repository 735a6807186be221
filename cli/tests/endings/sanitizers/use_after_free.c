/* The report says where the memory was allocated and freed. */
// flags: -O1 -fsanitize=address
// errors: ERROR: AddressSanitizer: heap-use-after-free
// run: sanitizer heap-use-after-free

#include <stdlib.h>

int main(int argc, char **argv) {
    char *volatile block = malloc(8); /* allocated */
    free(block); /* freed */
    return *block; /* crash */
}
