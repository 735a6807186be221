/* A fault that the program jumps out of is no crash. */
// run: exit 0

#include <setjmp.h>
#include <signal.h>
#include <stdio.h>

static int *volatile nowhere;
static sigjmp_buf safety;

static void handler(int number) {
    siglongjmp(safety, 1);
}

int main(int argc, char **argv) {
    signal(SIGSEGV, handler);
    for (volatile int i = 0; i < 3; i++)
        if (sigsetjmp(safety, 1) == 0) /* reached 1 */
            *nowhere = 1;
        else
            puts("recovered");
}
