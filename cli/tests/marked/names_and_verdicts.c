/* Each run has only its own predicates, and the process is not one more. */
// profile: full
// profile: light
// run: passed first
// run: failed second
// run: passed third

#include <culprit.h>
#include <stdio.h>

static int steps;

static int step(volatile int kind) {
    steps++;
    if (kind == 0) /* reached 1 2 3 */
        return 0;
    if (kind == 1) /* reached 1 2 */
        return 0;
    return kind > 1 ? -1 : 0; /* reached 2 */
}

int main(int argc, char **argv) {
    if (argc != 1) /* reached */
        return 1;
    culprit_begin("first");
    culprit_end(step(1));
    culprit_begin("second");
    culprit_end(step(2));
    step(2);
    culprit_begin("third");
    culprit_end(step(0));
    culprit_end(1);
    printf("%d steps\n", steps);
}
