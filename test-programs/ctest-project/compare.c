/* compare A B: prints <, = or >. */
#include <stdio.h>

#include "version.h"

int main(int argc, char **argv)
{
    struct version a, b;
    if (argc != 3 || version_parse(argv[1], &a) != 0 || version_parse(argv[2], &b) != 0) {
        fputs("usage: compare VERSION VERSION\n", stderr);
        return 2;
    }
    int order = version_compare(&a, &b);
    puts(order < 0 ? "<" : order > 0 ? ">" : "=");
    return 0;
}
