// summary: the divisor `parts.word` is 0
#include <stdio.h>
#include <signal.h>

int main(void) {
    union { sigset_t set; int word; } parts;
    parts.word = 7; /* NEVER */
    sigemptyset(&parts.set);
    printf("%d\n", 10 / parts.word); /* VALUE: written outside instrumented code; the last call into such code was `sigemptyset(...)` */
}
