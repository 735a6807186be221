/* Nothing sees SIGKILL, but the predicates are already in the file. */
// run: unfinished

#include <signal.h>

int main(int argc, char **argv) {
    if (argc == 1) /* reached 1 */
        raise(SIGKILL);
}
