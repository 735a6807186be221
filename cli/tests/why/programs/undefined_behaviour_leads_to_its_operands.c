// builds: -O0 -fsanitize=undefined | -O2 -fsanitize=undefined
// summary: add overflow
#include <limits.h>

volatile int sink;

int main(int count, char **arguments) {
    int total = INT_MAX - count; /* VALUE: `total` becomes 2147483645 */
    sink = total + 3; /* FAILURE */
    sink = 0; /* NEVER */
}
