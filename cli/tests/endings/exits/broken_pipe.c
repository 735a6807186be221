/* SIGPIPE ends the process only once it is no longer ignored. */
// run: killed 13

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv) {
    int ends[2];
    pipe(ends);
    close(ends[0]);
    signal(SIGPIPE, SIG_IGN);
    printf("%zd\n", write(ends[1], "x", 1));
    fflush(stdout);
    signal(SIGPIPE, SIG_DFL);
    if (argc == 1) /* reached 1 */
        write(ends[1], "x", 1);
}
