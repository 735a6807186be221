/* The store is where the program started. */
// run: exit 0
// run: signal 11 SIGSEGV

#include <sys/wait.h>
#include <unistd.h>

static int *volatile nowhere;

int main(int argc, char **argv) {
    if (chdir("/") == 0 && fork() == 0) /* reached 1 2 */
        *nowhere = 1; /* crash */
    wait(NULL);
}
