// summary: the divisor `limit.rlim_cur * 0 + zero` is 0
#include <sys/resource.h>

int main(int count, char **arguments) {
    struct rlimit limit;
    int zero = count - 2;
    getrlimit(RLIMIT_NOFILE, &limit); /* VALUE: may have been written outside instrumented code */
    return 5 / (limit.rlim_cur * 0 + zero); /* FAILURE */
}
