/* Exit handlers and destructors are part of the run. */
// run: exit 3

#include <stdio.h>
#include <stdlib.h>

static volatile int armed = 1;

static void handler(void) {
    if (armed) /* reached 1 */
        puts("handler");
}

__attribute__((destructor)) static void destructor(void) {
    if (armed) /* reached 1 */
        puts("destructor");
}

int main(int argc, char **argv) {
    atexit(handler);
    if (argc == 1) /* reached 1 */
        exit(3);
}
