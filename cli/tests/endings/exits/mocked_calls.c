/* The runtime does not call the program's own open, write or getenv. */
// flags: -O2 -fno-builtin -Wl,--wrap=_exit
// run: exit 0

#define MOCK(name) \
    void name(void) { __builtin_trap(); }

MOCK(open) MOCK(close) MOCK(write) MOCK(mmap) MOCK(mkdir) MOCK(getenv) MOCK(getpid) MOCK(__wrap__exit)

int main(int argc, char **argv) {
    if (argc == 1) /* reached 1 */
        return 0;
    return 1;
}
