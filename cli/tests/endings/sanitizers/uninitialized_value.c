/* MemorySanitizer exits after its first report. */
// flags: -O1 -fsanitize=memory
// errors: MemorySanitizer: use-of-uninitialized-value
// run: sanitizer use-of-uninitialized-value

#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv) {
    char *volatile block = malloc(8);
    write(1, block, 8); /* crash */
}
