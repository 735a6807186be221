/* libFuzzer reports the signal and exits with a status of its own. */
// flags: -O1 -fsanitize=fuzzer
// arguments: program.c
// errors: libFuzzer: deadly signal
// run: signal 6 SIGABRT

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const unsigned char *data, size_t size) {
    if (size > 0) /* reached 1 */
        abort(); /* crash */
    return 0;
}
