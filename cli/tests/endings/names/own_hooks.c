/* The program's hooks are called, and so are ours. */
// flags: -O1 -fsanitize=undefined
// errors: runtime error: signed integer overflow
// run: sanitizer signed-integer-overflow

#include <stdio.h>

static int prints;

void __ubsan_on_report(void) {
    puts("reported");
}

void __sanitizer_on_print(const char *text) {
    prints++;
}

int main(int argc, char **argv) {
    volatile int large = 0x7fffffff;
    large += argc; /* crash */
    return prints > 0;
}
