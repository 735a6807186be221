/* Unwinding these frames faults, which must not turn the program's SIGABRT into a SIGSEGV. */
// flags: -O1 -fstack-protector-all
// run: signal 6 SIGABRT

#include <stdio.h>
#include <string.h>

__attribute__((noinline)) static void smash(volatile size_t length) {
    char buffer[16];
    memset(buffer, 'A', length);
    __asm__ volatile("" : : "r"(buffer) : "memory");
} /* crash */

int main(int argc, char **argv) {
    if (argc == 1) /* reached 1 */
        smash(200);
    puts("survived");
}
