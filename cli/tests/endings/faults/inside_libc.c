/* A crash in the C library is placed at its caller. */
// flags: -O2
// flags: -O2 -static
// run: signal 11 SIGSEGV

#include <string.h>

static const char *volatile nothing;

__attribute__((noinline)) static size_t measure(const char *text) {
    return strlen(text); /* crash */
}

int main(int argc, char **argv) {
    return measure(nothing);
}
