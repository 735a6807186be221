// Each of these overflows the stack unless its calls are tail calls.
#include <stdbool.h>
#include <stdio.h>

#define APART __attribute__((noinline))

long mix(long n, long sum) { return n ? mix(n - 1, sum ^ n) : sum; }

long scaled(long n) {
    if (n == 0) return 1;
    return scaled(n - 1) ^ n * 3;
}

APART bool odd(long n);
APART bool even(long n) { return n == 0 || odd(n - 1); }
APART bool odd(long n) {
    bool result = false;
    if (n > 0) result = even(n - 1);
    return result;
}

struct machine { long left, sum; void (*next[2])(struct machine *); };
static void add(struct machine *m) { m->sum += m->left; m->next[m->left-- & 1](m); }
static void test(struct machine *m) { if (m->left > 0) m->next[1](m); }

APART int fall(int n, int *to) { return n ? fall(n - 1, to) : *to; }

int main(int argc, char **argv) {
    if (argc > 1) return fall(argc, NULL);
    long depth = 1000000L * argc;
    struct machine m = {depth, 0, {test, add}};
    m.next[argc](&m);
    printf("%ld %ld %d %ld\n", mix(depth, 0), scaled(depth), even(depth), m.sum);
}
