/* A run keeps what held in a library that came and went while it was open. */
// library: one
// run: passed loads
// run: passed idle

#include <culprit.h>
#include <dlfcn.h>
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
    culprit_begin("loads");
    culprit_end(call("./one.so", 0));
    culprit_begin("idle");
    culprit_end(0);
}

#endif
