// builds: -O0 | -O2 | -O1 -fsanitize=address | -O2 -flto -fuse-ld=lld | -O2 -fcf-protection -fno-pic -no-pie
// summary: the divisor `g->width` is 0
#include <stdio.h>

struct grid { volatile int width, cells; };

static void shrink(struct grid *g) {
    g->width /= 2; /* VALUE: `g->width` becomes 0 */
}

static void clear(struct grid *g) {
    g->width = 0; /* NEVER */
}

int rows(struct grid *g) {
    return g->cells / g->width; /* FAILURE */
}

int main(int count, char **arguments) {
    struct grid mine, other;
    mine.width = count - 1; /* VALUE: `mine.width` becomes 1 */
    mine.cells = 12;
    shrink(&mine);
    clear(&other);
    printf("%d\n", rows(&mine));
}
