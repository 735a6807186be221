#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define TEST_OF(name, ...) static void name(void **state) __VA_ARGS__
#define SAME assert_int_equal
#include "queue_tests.h"

static void test_crashes(void **state) {
    queue_pop(NULL);
}

static void test_skips(void **state) {
    skip();
}

/* It drops the verdicts, as many a main does. */
int main(void) {
    const struct CMUnitTest first[] = {cmocka_unit_test(test_empty), cmocka_unit_test(test_wraps)};
    const struct CMUnitTest second[] = {cmocka_unit_test(test_three_turns),
                                        cmocka_unit_test(test_crashes),
                                        cmocka_unit_test(test_skips)};
    cmocka_run_group_tests(first, NULL, NULL);
    cmocka_run_group_tests(second, NULL, NULL);
}
