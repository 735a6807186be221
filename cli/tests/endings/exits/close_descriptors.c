/* The runtime keeps no descriptor open. */
// run: signal 6 SIGABRT

#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv) {
    for (int descriptor = 0; descriptor < 1024; descriptor++)
        close(descriptor);
    if (argc == 1) /* reached 1 */
        abort(); /* crash */
}
