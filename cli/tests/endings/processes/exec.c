/* What ran before exec stays in the store. An ignored signal stays ignored. */
// run: unfinished
// run: exit 0

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv) {
    if (argc == 1) { /* reached 1 2 */
        signal(SIGTERM, SIG_IGN);
        execl(*argv, *argv, "again", NULL);
    }
    if (raise(SIGTERM) == 0) /* reached 2 */
        puts("replaced");
}
