/* A child marks its own runs, and its parent's open run is not among them. */
// run: passed parent
// run: failed child

#include <culprit.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv) {
    culprit_begin("parent");
    if (fork() == 0) {
        culprit_end(1);
        culprit_begin("child");
        if (argc == 1) /* reached 2 */
            culprit_end(1);
        _exit(0);
    }
    wait(NULL);
    culprit_end(0);
}
