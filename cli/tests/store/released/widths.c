/* Prints the widest of the columns that its input lists. `widths tests` marks runs of its own, and
 * `widths LIBRARY` calls that library's `plugin`. */
#include <culprit.h>
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

enum { COLUMNS = 4 };
static int narrow = 1, wide = 8;
static int *widths[COLUMNS + 1] = {&narrow, &wide, &narrow, &wide};

static int width_of(int column) {
    if (column < 0 || column > COLUMNS) /* fault */
        return 0;
    return *widths[column];
}

static int run_tests(void) {
    for (int column = 0; column < COLUMNS; column++) {
        culprit_begin(column % 2 ? "odd" : "even");
        culprit_end(width_of(column) != 1 && column == 3);
    }
    return 0;
}

int main(int argc, char **argv) {
    int column, widest = 0;
    if (argc > 1 && strcmp(argv[1], "tests") == 0)
        return run_tests();
    if (argc > 1)
        return ((int (*)(void))dlsym(dlopen(argv[1], RTLD_NOW), "plugin"))();
    while (scanf("%d", &column) == 1) {
        int width = width_of(column);
        if (width > widest)
            widest = width;
    }
    return printf("%d\n", widest) < 0;
}
