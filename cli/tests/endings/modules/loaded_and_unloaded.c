/* What held in a library outlives it, however often it is loaded. */
// library: one
// library: two
// run: exit 0
// run: exit 0

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef LIBRARY

static int *volatile nowhere;

int work(int how) {
    if (how == 2) /* reached 1 */
        *nowhere = 1;
    return how;
}

#else

static int call(const char *name, int how) {
    void *library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    int result = ((int (*)(int))dlsym(library, "work"))(how);
    dlclose(library);
    return result;
}

int main(int argc, char **argv) {
    for (int i = 0; i < 20; i++)
        printf("%d\n", call("./one.so", 0) + call("./two.so", 1));
    fflush(stdout);
    if (fork() == 0) /* reached 1 2 */
        _exit(0);
    wait(NULL);
}

#endif
