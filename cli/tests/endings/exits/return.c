/* Returning from main gives the status, and errno starts as it would have. */
// flags: -O0
// flags: -O2
// flags: -O2 -static
// run: exit 7

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv) {
    int error = errno;
    if (argc == 1) /* reached 1 */
        printf("errno %d, next descriptor %d\n", error, dup(0));
    return 256 + 7;
}
