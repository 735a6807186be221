/* _exit runs no handlers, and flushes nothing. */
// run: exit 4

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv) {
    printf("never flushed");
    if (argc == 1) /* reached 1 */
        _exit(4);
}
