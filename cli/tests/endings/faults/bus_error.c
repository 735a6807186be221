/* SIGBUS on a mapping of the program's own. */
// run: signal 7 SIGBUS

#include <stdio.h>
#include <sys/mman.h>

int main(int argc, char **argv) {
    volatile char *page = mmap(NULL, 4096, PROT_READ, MAP_SHARED, fileno(tmpfile()), 0);
    if (argc == 1) /* reached 1 */
        return *page; /* crash */
}
