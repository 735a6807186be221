// builds: -O2 -static -lm
// summary: `abort(...)` is called
#include <math.h>
#include <stdlib.h>

__attribute__((noinline)) void mark(void) {
    __asm__ volatile("a_named_label: nop");
}

int main(int count, char **arguments) {
    mark();
    double square = pow(count, 2.0); /* VALUE: `square` becomes 4.0 */
    if (square < 5)
        abort(); /* FAILURE */
}
