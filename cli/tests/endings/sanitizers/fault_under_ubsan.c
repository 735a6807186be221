/* UndefinedBehaviorSanitizer reports a fault and exits 1. */
// flags: -O1 -fsanitize=shift
// errors: UndefinedBehaviorSanitizer: SEGV
// run: signal 11 SIGSEGV

static int *volatile nowhere;

int main(int argc, char **argv) {
    *nowhere = 1; /* crash */
}
