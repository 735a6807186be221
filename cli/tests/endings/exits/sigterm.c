/* A signal that is no fault is a kill. */
// run: killed 15

#include <signal.h>
#include <stdio.h>

int main(int argc, char **argv) {
    if (argc == 1) /* reached 1 */
        raise(SIGTERM);
    puts("survived");
}
