// summary: the divisor `accumulator` is 0
#include <stdio.h>

enum { COUNT, CLEAR, DIVIDE };
volatile int total;

int run(const unsigned char *code) {
    static const void *const labels[] = {&&count, &&clear, &&divide};
    int accumulator = 5; /* NEVER */
    goto *labels[*code++];
count:
    total++;
    goto *labels[*code++];
clear:
    accumulator = total - 300; /* VALUE: `accumulator` becomes 0 */
    goto *labels[*code++];
divide:
    return 100 / accumulator; /* FAILURE */
}

int main(void) {
    static unsigned char code[400];
    code[300] = CLEAR;
    code[399] = DIVIDE;
    printf("%d\n", run(code));
}
