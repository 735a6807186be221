/* An ordinary exit takes no system call, even if a library installed the filter. */
// profile: full
// profile: light
// run: exit 3

#include <confine.h>
#include <unistd.h>

static int (*volatile library)(int, ...) = prctl;

int main(int argc, char **argv) {
    CONFINE(library);
    if (write(1, "confined\n", 9) == 9) /* reached 1 */
        return 3;
}
