/* Libraries that cannot see each other share a run, which outlasts the first. */
// library: one
// library: two
// host: plain
// run: signal 11 SIGSEGV

#include <dlfcn.h>
#include <unistd.h>

#ifdef LIBRARY

static int *volatile nowhere;

int work(int how) {
    if (how == 2) /* reached 1 */
        *nowhere = 1; /* crash */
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
    call("./one.so", 0);
    call("./two.so", 0);
    call("./two.so", 2);
}

#endif
