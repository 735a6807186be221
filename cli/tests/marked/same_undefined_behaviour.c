/* The sanitizer reports a place once, but each run that fails its check fails. One that the user has
 * silenced fails none. */
// flags: -O1 -fsanitize=undefined,unsigned-integer-overflow
// environment: UBSAN_OPTIONS=silence_unsigned_overflow=1:symbolize=0
// errors: runtime error
// run: sanitizer signed-integer-overflow large
// run: passed small
// run: sanitizer signed-integer-overflow large
// run: passed small

#include <culprit.h>

int main(int argc, char **argv) {
    for (int i = 0; i < 4; i++) {
        volatile int number = i % 2 ? 1 : 0x7fffffff;
        volatile unsigned wrapping = 0;
        culprit_begin(i % 2 ? "small" : "large");
        wrapping -= 1;
        number += argc; /* crash */
        culprit_end(0);
    }
}
