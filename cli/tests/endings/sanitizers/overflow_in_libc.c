/* A report from one of AddressSanitizer's interceptors is placed at its caller. */
// flags: -O1 -fsanitize=address
// errors: ERROR: AddressSanitizer: heap-buffer-overflow
// run: sanitizer heap-buffer-overflow

#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv) {
    char *volatile block = malloc(8); /* allocated */
    if (argc == 1) /* reached 1 */
        memset(block, 0, 8 + argc); /* crash */
}
