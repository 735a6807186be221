/* 400 cmocka tests in one process, of which 3 crash. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include <cmocka.h>
#include <culprit_cmocka.h>

#include "calendar.h"

#define TESTS 400

struct example {
    char name[40];
    struct month start;
    int months;
};

static void test_add(void **state) {
    const struct example *example = *state;
    struct month sum = month_add(example->start, example->months);
    char text[32];
    assert_true(month_format(sum, text, sizeof text) > 0);
    assert_in_range(month_days(sum), 28, 31);
    assert_int_equal(sum.year * 12 + sum.index,
                     example->start.year * 12 + example->start.index + example->months);
}

int main(void) {
    static struct example examples[TESTS];
    static struct CMUnitTest tests[TESTS];
    for (int i = 0; i < TESTS; i++) {
        struct example *example = &examples[i];
        example->start = (struct month){1890 + i * 7 % 230, i % 12};
        example->months = i * 37 % 61 - 20;
        /* Few suites think to land exactly on a January. */
        if (example->start.index + example->months % 12 == 12)
            example->months++;
        if (i % 133 == 100)
            example->months = 12 - example->start.index;
        snprintf(example->name, sizeof example->name, "add_%d_to_%d_%02d_case_%d", example->months,
                 example->start.year, example->start.index + 1, i);
        tests[i] = (struct CMUnitTest){example->name, test_add, .initial_state = example};
    }
    return cmocka_run_group_tests(tests, NULL, NULL);
}
