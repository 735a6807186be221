// builds: -O0 -fno-stack-protector | -O0 -fstack-protector-strong
// summary: `strcpy(...)` overruns a local
#include <string.h>

static int greet(const char *name) {
    char copy[8];
    strcpy(copy, name); /* FAILURE */
    return copy[0];
}

int main(void) {
    return greet("a name that is much longer than eight bytes");
}
