/* A leak that nobody asked about is not a crash. */
// flags: -O1 -fsanitize=address
// errors: ERROR: LeakSanitizer
// run: exit 0

#include <stdlib.h>

static void *volatile kept;

int main(int argc, char **argv) {
    for (int i = 0; i < 9; i++)
        kept = malloc(8);
}
