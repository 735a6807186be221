/* SIGTRAP, which does not happen again when its handler returns. */
// run: signal 5 SIGTRAP

#include <stdio.h>

int main(int argc, char **argv) {
    if (argc == 1) /* reached 1 */
        __asm__ volatile("int3; nop"); /* crash */
    puts("survived");
}
