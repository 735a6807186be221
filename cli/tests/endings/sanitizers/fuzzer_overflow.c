/* libFuzzer's death callback does not displace us. */
// flags: -O1 -fsanitize=fuzzer,address
// arguments: program.c
// errors: heap-buffer-overflow
// run: sanitizer heap-buffer-overflow

#include <stddef.h>

int LLVMFuzzerTestOneInput(const unsigned char *data, size_t size) {
    return data[size] == 'x' ? -1 : 0; /* crash */
}
