/* A run that is never ended is unfinished, unless its thread exits. */
// run: unfinished abandoned
// run: exit 2 exits

#include <culprit.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    culprit_begin("abandoned");
    culprit_begin("exits");
    if (argc == 1) /* reached 2 */
        exit(2);
}
