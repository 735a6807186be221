/* The commonest crash. */
// flags: -O0
// flags: -O2
// flags: -O2 -static
// flags: -O2 -flto -fuse-ld=lld -Wl,--gc-sections
// run: signal 11 SIGSEGV

static int *volatile nowhere;

int main(int argc, char **argv) {
    if (argc == 1) /* reached 1 */
        *nowhere = 1; /* crash */
}
