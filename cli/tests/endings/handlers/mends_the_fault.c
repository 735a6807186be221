/* A handler may make the page writable and return, as collectors do. */
// run: exit 0

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>

static volatile char *page;

static void handler(int number) {
    mprotect((void *)page, 4096, PROT_READ | PROT_WRITE);
}

int main(int argc, char **argv) {
    page = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    signal(SIGSEGV, handler);
    errno = EDOM;
    *page = 9;
    printf("%d %d\n", *page, errno);
}
