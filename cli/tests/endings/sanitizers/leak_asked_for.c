/* A leak fails the run once the user has asked for leaks. */
// flags: -O1 -fsanitize=address
// flags: -O1 -fsanitize=leak
// environment: LSAN_OPTIONS=detect_leaks=1:symbolize=0
// errors: ERROR: LeakSanitizer
// run: sanitizer memory-leak

#include <stdlib.h>

static void *volatile kept;

int main(int argc, char **argv) {
    for (int i = 0; i < 9; i++)
        kept = malloc(8); /* crash */ /* allocated */
}
