/* The sanitizer still gets the signal. */
// flags: -O1 -fsanitize=address
// errors: ERROR: AddressSanitizer: SEGV
// run: sanitizer null-deref

static int *volatile nowhere;

int main(int argc, char **argv) {
    *nowhere = 1; /* crash */
}
