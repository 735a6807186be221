/* quick_exit is an exit too. */
// run: exit 5

#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv) {
    if (argc == 1) /* reached 1 */
        quick_exit(5);
}
