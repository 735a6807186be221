/* A library records alone, and hears how its host ends. */
// library: one
// host: plain
// flags: -O2 ./one.so
// run: exit 3

#ifdef LIBRARY

static int *volatile nowhere;

int work(int how) {
    if (how == 2) /* reached 1 */
        *nowhere = 1;
    return how;
}

#else

int work(int how);

int main(int argc, char **argv) {
    return work(3);
}

#endif
