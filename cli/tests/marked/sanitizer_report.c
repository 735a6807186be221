/* A report fails the run in which it was made, and no other. */
// flags: -O1 -fsanitize=undefined
// errors: runtime error
// run: sanitizer signed-integer-overflow overflows
// run: passed next

#include <culprit.h>

int main(int argc, char **argv) {
    volatile int large = 0x7fffffff;
    culprit_begin("overflows");
    large += argc; /* crash */
    culprit_end(0);
    culprit_begin("next");
    culprit_end(0);
}
