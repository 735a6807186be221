/* The first report fails the run, although the program goes on and exits 0. */
// flags: -O1 -fsanitize=undefined
// flags: -O1 -fsanitize=address,undefined
// flags: -O1 -fsanitize=undefined -fuse-ld=gold
// errors: runtime error: signed integer overflow
// run: sanitizer signed-integer-overflow

#include <stdio.h>

int main(int argc, char **argv) {
    volatile int large = 0x7fffffff;
    large += argc; /* crash */
    large <<= 40 * argc;
    puts("went on");
}
