/* A call through a null pointer has no frame of its own to unwind. */
// run: signal 11 SIGSEGV

#include <stdio.h>

static void (*volatile callback)(void);

int main(int argc, char **argv) {
    if (argc == 1) /* reached 1 */
        callback(); /* crash */
    puts("survived");
}
