/* Code may run before the runtime's constructor. */
// flags: -O2
// flags: -O2 -static
// run: exit 0

#include <stdio.h>

static volatile int early;

static int implementation(void) {
    return 1;
}

static void *resolver(void) {
    if (early == 0) /* reached 1 */
        return implementation;
    return NULL;
}

int chosen(void) __attribute__((ifunc("resolver")));

static void before_constructors(void) {
    if (early == 0) /* reached 1 */
        early = 5;
}

__attribute__((used, section(".preinit_array"))) static void (*entry)(void) = before_constructors;

int main(int argc, char **argv) {
    printf("%d %d\n", chosen(), early);
}
