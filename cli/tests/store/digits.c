#include <stdio.h>
#include <stdlib.h>
#include <string.h>
const char *unnamed; /* Not a plain NULL, whose crash an optimiser may remove. */
static const char *name_of(int digit) {
    return digit == 7 ? unnamed : "digit";
}

static inline __attribute__((always_inline)) size_t width(const char *name) {
    return strlen(name);
}

int main(void) {
    int number = 0;
    if (scanf("%d", &number) != 1)
        return 2;
    int offset = number - 10;
    size_t total = width(name_of(number % 10));
    return printf("%zu %d\n", total, offset) < 0;
}
