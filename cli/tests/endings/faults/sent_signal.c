/* A fault signal that was only sent still ends the process. */
// run: signal 31 SIGSYS

#include <signal.h>
#include <stdio.h>

int main(int argc, char **argv) {
    if (argc == 1) /* reached 1 */
        raise(SIGSYS); /* crash */
    puts("survived");
}
