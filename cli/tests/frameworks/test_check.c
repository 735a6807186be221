#include <check.h>
#include <signal.h>
#include <stdlib.h>

#define TEST_OF(name, ...) START_TEST(name) __VA_ARGS__ END_TEST
#define SAME ck_assert_int_eq
#include "queue_tests.h"

START_TEST(test_must_abort) {
    abort();
}
END_TEST

int main(void) {
    Suite *suite = suite_create("queue");
    TCase *core = tcase_create("core");
    tcase_set_timeout(core, 0);
    tcase_add_test(core, test_empty);
    tcase_add_test(core, test_wraps);
    tcase_add_test(core, test_three_turns);
    tcase_add_test_raise_signal(core, test_must_abort, SIGABRT);
    suite_add_tcase(suite, core);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_NORMAL);
    return srunner_ntests_failed(runner) != 0;
}
