/* The sanitizer is in the host, which has none of our hooks. */
// library: one -fsanitize=undefined
// host: plain
// flags: -O1 -fsanitize=undefined ./one.so
// flags: -O1 -fsanitize=address,undefined ./one.so
// errors: runtime error: signed integer overflow
// run: sanitizer integer-overflow

int scale(int number);

#ifdef LIBRARY

int scale(int number) {
    return number * 100000000; /* crash */
}

#else

int main(int argc, char **argv) {
    return scale(120) == 1;
}

#endif
