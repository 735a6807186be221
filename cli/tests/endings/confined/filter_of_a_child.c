/* A launcher confines only the child that shares its memory. */
// run: killed 15

#include <confine.h>
#include <signal.h>
#include <unistd.h>

int main(int argc, char **argv) {
    if (vfork() == 0) {
        CONFINE(prctl);
        _exit(0);
    }
    raise(SIGTERM);
}
