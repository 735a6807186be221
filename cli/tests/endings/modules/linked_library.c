/* A program and its library are one run. */
// library: one
// flags: -O2 ./one.so
// run: signal 11 SIGSEGV

#ifdef LIBRARY

static int *volatile nowhere;

int work(int how) {
    if (how == 2) /* reached 1 */
        *nowhere = 1; /* crash */
    return how;
}

#else

int work(int how);

int main(int argc, char **argv) {
    if (argc == 1) /* reached 1 */
        return work(2);
}

#endif
