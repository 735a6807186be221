/* libFuzzer takes MemorySanitizer's one callback for itself. */
// flags: -O1 -fsanitize=fuzzer,memory
// arguments: program.c
// errors: MemorySanitizer: use-of-uninitialized-value
// run: sanitizer use-of-uninitialized-value

#include <stdlib.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const char *data, size_t size) {
    char *volatile block = malloc(8);
    write(1, block, 8); /* crash */
    return 0;
}
