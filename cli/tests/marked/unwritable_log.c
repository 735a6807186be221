/* A crash that cannot be logged, as after dropping privileges, still fails the process. */
// run: signal 11 SIGSEGV ./program
// run: unfinished request

#include <culprit.h>
#include <sys/resource.h>

static int *volatile nowhere;

int main(int argc, char **argv) {
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0});
    culprit_begin("request");
    *nowhere = 1; /* crash */
}
