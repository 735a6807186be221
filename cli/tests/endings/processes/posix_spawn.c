/* A spawned program is a run of its own. */
// flags: -O2
// flags: -O2 -static
// run: exit 0
// run: exit 8

#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>

extern char **environ;

int main(int argc, char **argv) {
    pid_t child;
    int status;
    if (argc == 2) /* reached 1 2 */
        return 8;
    printf("%d\n", posix_spawn(&child, "/no/such/program", NULL, NULL, argv, environ));
    posix_spawn(&child, *argv, NULL, NULL, (char *[]){*argv, "again", NULL}, environ);
    if (wait(&status) > 0) /* reached 1 */
        printf("%d\n", WEXITSTATUS(status));
}
