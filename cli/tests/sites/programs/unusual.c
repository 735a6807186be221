#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>

typedef int lanes __attribute__((vector_size(16)));
static jmp_buf retry;
static _Atomic int turns;
static int early;

__attribute__((constructor(101))) static void first(void) { if (early == 0) early = 7; } //: branch early == 0

static int seven(void) { return 7; }
static void *resolve(void) { return early < 0 ? NULL : (void *)seven; }
int resolved(void) __attribute__((ifunc("resolve")));

__attribute__((naked)) static int bare(void) { __asm__("movl $3, %eax; ret"); } //: none

static int count_down(int n, int total) {
    if (n == 0) return total;
    __attribute__((musttail)) return count_down(n - 1, total + 1);
}

static int interpret(const char *code) {
    static void *const handlers[] = {&&stop, &&add};
    int total = 0;
    goto *handlers[*code++];
add:
    total += 2; //: value total >= N
    goto *handlers[*code++];
stop:
    __asm__ goto("jmp %l0" : : : : done);
    total = -1;
done:
    return total;
}

static long sum(int count, ...) {
    va_list list;
    long total = 0;
    va_start(list, count);
    while (count--)
        total += va_arg(list, int); //: value total >= N
    va_end(list);
    return total;
}

int main(void) {
    if (setjmp(retry) < 2) longjmp(retry, ++turns);
    int expected = 2;
    atomic_compare_exchange_strong(&turns, &expected, 5);
    lanes a = {1, 2, 3, 4}, greater = a > (lanes){2, 2, 2, 2}; //: none
    __int128 wide = (__int128)turns << 70;
    if (wide > 1) puts("wide");
    printf("%d %d %d %d\n", early, resolved(), bare(), count_down(1000000, 0));
    printf("%d %ld %d %d\n", interpret("\1\1"), sum(3, 1, 2, 3), turns, greater[3]);
}
