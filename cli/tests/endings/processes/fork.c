/* A child is a run of its own, which starts with its parent's history. */
// flags: -O2
// flags: -O2 -static
// run: exit 0
// run: signal 11 SIGSEGV

#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static int *volatile nowhere;

int main(int argc, char **argv) {
    int status;
    if (argc != 1) /* reached 1 2 */
        return 1;
    if (fork() == 0) {
        if (argc == 1) /* reached 2 */
            *nowhere = 1; /* crash */
    }
    wait(&status);
    if (WIFSIGNALED(status)) /* reached 1 */
        printf("%d\n", WTERMSIG(status));
}
