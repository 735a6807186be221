/* The runtime brings no mathematical functions to displace the C library's. */
// flags: -O0 -lm
// run: exit 0

#include <errno.h>
#include <math.h>
#include <stdio.h>

int main(int argc, char **argv) {
    double root = sqrt(-argc);
    printf("%d %f\n", errno, root);
    errno = 0;
    double rest = fmod(argc, argc - 1);
    printf("%d %f %a\n", errno, rest, cbrt(argc + 9.7));
}
