/* Makes each cmocka test a run of its own. Include it after cmocka.h; nothing else changes. */

#ifndef CULPRIT_CMOCKA_H
#define CULPRIT_CMOCKA_H

#include "culprit.h"

#ifdef __CULPRIT__

static const struct CMUnitTest *culprit_cmocka_test;
static CMFixtureFunction culprit_cmocka_group[2];
static void *culprit_cmocka_group_state;

/* A fixture is not told which test it serves, so the test is passed as its state. The group's state
 * would override that, and is kept here instead. */
static inline int culprit_cmocka_group_setup(void **state) {
    (void)state;
    return culprit_cmocka_group[0](&culprit_cmocka_group_state);
}

static inline int culprit_cmocka_group_teardown(void **state) {
    (void)state;
    return culprit_cmocka_group[1](&culprit_cmocka_group_state);
}

static inline int culprit_cmocka_setup(void **state) {
    const struct CMUnitTest *test = culprit_cmocka_test = (const struct CMUnitTest *)*state;
    *state = culprit_cmocka_group_state ? culprit_cmocka_group_state : test->initial_state;
    return test->setup_func ? test->setup_func(state) : 0;
}

/* The run begins here because cmocka has only now installed its fault handlers. */
static inline void culprit_cmocka_body(void **state) {
    culprit_begin(culprit_cmocka_test->name);
    if (culprit_cmocka_test->test_func)
        culprit_cmocka_test->test_func(state);
    culprit_end(0);
}

/* cmocka jumps out of a test that fails or crashes, which leaves its run open. */
static inline int culprit_cmocka_teardown(void **state) {
    culprit_end(1);
    return culprit_cmocka_test->teardown_func ? culprit_cmocka_test->teardown_func(state) : 0;
}

static inline int culprit_cmocka_run(const char *name, const struct CMUnitTest *tests, size_t count,
                                     CMFixtureFunction setup, CMFixtureFunction teardown) {
    struct CMUnitTest *marked = (struct CMUnitTest *)__builtin_alloca(count * sizeof *marked);
    for (size_t i = 0; i < count; i++) {
        marked[i] = tests[i];
        marked[i].initial_state = (void *)&tests[i];
        marked[i].setup_func = culprit_cmocka_setup;
        marked[i].test_func = culprit_cmocka_body;
        marked[i].teardown_func = culprit_cmocka_teardown;
    }
    culprit_cmocka_group[0] = setup;
    culprit_cmocka_group[1] = teardown;
    culprit_cmocka_group_state = NULL;
    return _cmocka_run_group_tests(name, marked, count, setup ? culprit_cmocka_group_setup : NULL,
                                   teardown ? culprit_cmocka_group_teardown : NULL);
}

#define _cmocka_run_group_tests culprit_cmocka_run
/* Skipping jumps out too, but is no failure. */
#define _skip(file, line) (culprit_end(0), _skip(file, line))

#endif

#endif
