// builds: -O0 | -O0 -fsanitize=address
// summary: has been freed
#include <stdlib.h>

int main(void) {
    char *name = malloc(24);
    char *alias = name; /* VALUE: `alias` becomes */
    free(name); /* FREED */
    free(alias); /* FAILURE */
}
