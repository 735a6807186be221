/* A child that cannot make a dump fails its parent's run, whatever the parent does next. */
// flags: -O2 -DFORK=fork
// flags: -O2 -DFORK=_Fork
// run: signal 11 SIGSEGV

#define _GNU_SOURCE
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static int *volatile nowhere;

int main(int argc, char **argv) {
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0});
    if (FORK() == 0)
        _exit(5);
    wait(NULL);
    if (FORK() == 0 && argc == 1) /* reached 1 */
        *nowhere = 1; /* crash */
    wait(NULL);
}
