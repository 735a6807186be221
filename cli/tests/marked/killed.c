/* A run that is open when the process is killed keeps its name and predicates. */
// run: passed done
// run: unfinished open

#include <culprit.h>
#include <signal.h>

int main(int argc, char **argv) {
    culprit_begin("done");
    culprit_end(0);
    culprit_begin("open");
    if (argc == 1) /* reached 2 */
        raise(SIGKILL);
}
