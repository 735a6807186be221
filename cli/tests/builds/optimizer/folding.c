// Each of these links or compiles only once the optimizer has inlined and folded.
#include <math.h>
#include <stdio.h>

void gpu_start(void), bad_size(void), too_large(void) __attribute__((error("too large")));
int on_gpu(int);
extern int gpu_count;

static int have_gpu(void) { return 0; }
static int on_cpu(int n) { return n + 1; }

static inline int load(void *from, int size) {
    switch (size) {
    case 1: return *(char *)from;
    case 4: return *(int *)from;
    default: bad_size(); return 0;
    }
}

static inline __attribute__((always_inline)) int checked(int n) {
    if (n > 8) too_large();
    return n;
}

static inline unsigned rotate(unsigned bits, int by) {
    __asm__("roll %1, %0" : "+r"(bits) : "I"(by));
    return bits;
}
static inline unsigned rotate_more(unsigned bits, int by) { return rotate(bits, by + 1); }

// No unit has its external definition.
inline int clamp(int n, int low, int high) {
    if (n < low) return low;
    if (n > high) return high;
    return n == 7 ? n * low : n / high;
}

// In an archive. A plain build drops the call, but it is not dead code.
int cost(int n) __attribute__((const));

// In another member of it, which a plain build never needs.
int slow_double(int n);
static inline int doubled(int n) { return __builtin_constant_p(n) ? 2 * n : slow_double(n); }

void not_constant(void) __attribute__((error("not a constant")));
static inline int bit(int n) {
    if (!__builtin_constant_p(n)) not_constant();
    return 1 << n;
}

int main(int argc, char **argv) {
    if (have_gpu()) gpu_start(), gpu_count++;
    int (*step)(int) = have_gpu() ? on_gpu : on_cpu;
    int unused = cost(argc), power = 3;
    printf("%d %d %d ", step(argc), load(&argc, sizeof argc), checked(4));
    printf("%u %u %g ", rotate_more(argc, 2), rotate_more(argc, 4), pow(3, power + 1));
    printf("%d %d ", doubled(power), bit(3));
    printf("%d %d\n", clamp(argc, 2, 9), clamp(argc + 4, 0, 3));
}
