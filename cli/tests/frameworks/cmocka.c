/* Every way in which a cmocka test gets its state, and every way in which it ends. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>
#include <culprit_cmocka.h>

static int set_up(void **state) {
    *state = "fixture";
    return 0;
}

static int set_up_group(void **state) {
    *state = "group";
    return 0;
}

static int tear_down(void **state) {
    return printf("tearing down %s\n", (char *)*state) < 0;
}

static void has_own_state(void **state) {
    assert_string_equal(*state, "own");
}

static void has_fixture_state(void **state) {
    assert_string_equal(*state, "fixture");
}

static void has_group_state(void **state) {
    assert_string_equal(*state, "group");
}

static void fails(void **state) {
    assert_non_null(*state);
}

static void divides_by_zero(void **state) {
    volatile int zero = *state != NULL, ten = 10;
    assert_true(ten / zero);
}

static void skips(void **state) {
    (void)state;
    skip();
}

/* cmocka looks for leaks only where a test has a fixture to free them. */
static void *borrowed;

static int borrow(void **state) {
    *state = borrowed = test_malloc(8);
    return 0;
}

static int give_back(void **state) {
    (void)state;
    test_free(borrowed);
    return 0;
}

static void keeps_what_it_was_lent(void **state) {
    assert_non_null(*state);
}

/* cmocka does not catch this one. */
static void aborts(void **state) {
    (void)state;
    fflush(stdout);
    abort();
}

int main(void) {
    const struct CMUnitTest first[] = {
        cmocka_unit_test_prestate(has_own_state, "own"),
        cmocka_unit_test_setup_teardown(has_fixture_state, set_up, tear_down),
        cmocka_unit_test(fails),
        cmocka_unit_test(divides_by_zero),
        cmocka_unit_test(skips),
        {NULL, NULL, NULL, NULL, NULL},
    };
    const struct CMUnitTest second[] = {cmocka_unit_test(has_group_state)};
    const struct CMUnitTest lending[] = {cmocka_unit_test_setup(keeps_what_it_was_lent, borrow)};
    const struct CMUnitTest third[] = {cmocka_unit_test(aborts)};
    printf("%d failed\n", cmocka_run_group_tests(first, NULL, NULL));
    printf("%d failed\n", cmocka_run_group_tests_name("grouped", second, set_up_group, tear_down));
    printf("%d failed\n", cmocka_run_group_tests(lending, NULL, give_back));
    return cmocka_run_group_tests(third, NULL, NULL);
}
