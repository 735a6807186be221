/* Comes before each file that calls the switch. */
#ifndef __ASSEMBLER__
#ifdef __cplusplus
extern "C" {
#endif
int __culprit_try_visit(void);
int __culprit_try_alter(void);
int __culprit_try_is_witness(void);
int __culprit_try_truth(int, int);
void __culprit_try_pass(int);
extern unsigned __culprit_try_chosen __attribute__((visibility("hidden")));
#ifdef __cplusplus
}
#endif

/* Each is true, or else does not compile: the compiler weeds out the edits that make no sense. */
#define __culprit_try_that(truth) sizeof(char[(truth) ? 1 : -1])
#define __culprit_try_pointer(a) __culprit_try_that(__builtin_classify_type(a) == 5)
#define __culprit_try_integer(a) __culprit_try_that(__builtin_classify_type(a) == 1)
/* An integer, an enumeration or a truth value. */
#define __culprit_try_status(a) __culprit_try_that(__builtin_classify_type(a) > 0 && __builtin_classify_type(a) < 5)
#define __culprit_try_narrow(a) __culprit_try_that(__builtin_classify_type(a) == 1 && sizeof(a) < 8)
#define __culprit_try_array(a) \
    __culprit_try_that(!__builtin_types_compatible_p(__typeof__(a), __typeof__(&(a)[0])))
#define __culprit_try_comparable(a, b) \
    __culprit_try_that(__builtin_classify_type(a) == __builtin_classify_type(b) && sizeof((a) - (b)))
#define __culprit_try_alike(a, b) sizeof(&(a) - &(b))

/* False if storing b would leave a passing run's a as it is. A failing run may be unable to read a,
 * MSan objects if it was never set, and in C++ to read or copy it may run any code. */
#if defined __cplusplus || __has_feature(memory_sanitizer)
#define __culprit_try_differs(a, b) 1
#else
#define __culprit_try_differs(a, b) (!__culprit_try_is_witness() || ({ \
    __typeof__(1 ? (a) : (a)) __culprit_try_old = (a), __culprit_try_new = (b); \
    __builtin_memcmp(&__culprit_try_old, &__culprit_try_new, sizeof __culprit_try_old); }))
#endif

/* In C++ a value's type chooses among functions, so there it stays as it is. */
#ifdef __cplusplus
#define __culprit_try_wide(edit, whole, cut) cut
#else
#define __culprit_try_wide(edit, whole, cut) \
    (__culprit_try_chosen == edit && whole != cut && __culprit_try_alter() ? whole : cut)
#endif
#endif
