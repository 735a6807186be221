/* The unwinder does not need room on the program's own signal stack. */
// run: exit 9

#include <signal.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

static int descend(volatile char *above) { volatile char frame[200]; return *frame = above ? descend(frame) + *above : 0; }

static void handler(int number) {
    _exit(9);
}

int main(int argc, char **argv) {
    size_t size = (getauxval(AT_MINSIGSTKSZ) + 6000) / 16 * 16;
    char *pages = mmap(NULL, 4096 + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(pages, 4096, PROT_NONE);
    sigaltstack(&(stack_t){.ss_sp = pages + 4096, .ss_size = size}, NULL);
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK}, NULL);
    return descend(*argv);
}
