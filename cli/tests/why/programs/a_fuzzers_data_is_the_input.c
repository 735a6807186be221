// builds: -O1 -fsanitize=fuzzer,address
// input: ab3
// summary: `data[last]` is read at offset 3 of a block of 3 bytes
#include <stddef.h>

volatile int sink;

int LLVMFuzzerTestOneInput(const unsigned char *data, size_t size) { /* VALUE: byte 2 of the input */
    if (size < 3)
        return 0;
    int last = data[2] - '0'; /* ADDRESS: `last` becomes 3 */
    sink = data[last]; /* FAILURE */
    return 0;
}
