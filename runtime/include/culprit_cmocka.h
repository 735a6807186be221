/* Makes each cmocka test a run of its own. Include it after cmocka.h; nothing else changes. */

#ifndef CULPRIT_CMOCKA_H
#define CULPRIT_CMOCKA_H

#include "culprit.h"

#ifdef __CULPRIT__

/* Each function that a test has is replaced by one of ours, and none is added: cmocka checks for
 * leaks and unused mocks differently around a test that has fixtures. */
struct culprit_cmocka_group {
    const struct CMUnitTest *tests, *marked, *current;
    size_t count;
    CMFixtureFunction setup, teardown;
    void *state;
};

static struct culprit_cmocka_group culprit_cmocka;

/* A function is not told which test it serves, so the test's first one gets the test as its state.
 * cmocka jumps out of a test that fails or crashes, which leaves its run for this to end. */
static inline const struct CMUnitTest *culprit_cmocka_enter(void **state) {
    size_t index = ((size_t)*state - (size_t)culprit_cmocka.marked) / sizeof(struct CMUnitTest);
    culprit_end(1);
    if (index < culprit_cmocka.count) {
        culprit_cmocka.current = &culprit_cmocka.tests[index];
        *state = culprit_cmocka.state ? culprit_cmocka.state : culprit_cmocka.current->initial_state;
    }
    return culprit_cmocka.current;
}

/* The group's state would override the test's, and is kept from cmocka. */
static inline int culprit_cmocka_group_setup(void **state) {
    (void)state;
    return culprit_cmocka.setup(&culprit_cmocka.state);
}

static inline int culprit_cmocka_group_teardown(void **state) {
    (void)state;
    culprit_end(1);
    return culprit_cmocka.teardown(&culprit_cmocka.state);
}

static inline int culprit_cmocka_setup(void **state) {
    return culprit_cmocka_enter(state)->setup_func(state);
}

/* The run begins here because cmocka has only now installed its fault handlers. */
static inline void culprit_cmocka_body(void **state) {
    const struct CMUnitTest *test = culprit_cmocka_enter(state);
    culprit_begin(test->name);
    test->test_func(state);
    culprit_end(0);
}

static inline int culprit_cmocka_teardown(void **state) {
    return culprit_cmocka_enter(state)->teardown_func(state);
}

static inline int culprit_cmocka_run(const char *name, const struct CMUnitTest *tests, size_t count,
                                     CMFixtureFunction setup, CMFixtureFunction teardown) {
    struct CMUnitTest *marked = (struct CMUnitTest *)__builtin_alloca(count * sizeof *marked);
    struct culprit_cmocka_group outer = culprit_cmocka;
    struct culprit_cmocka_group group = {tests, marked, NULL, count, setup, teardown, NULL};
    int failures;
    size_t i;
    for (i = 0; i < count; i++) {
        marked[i] = tests[i];
        marked[i].initial_state = &marked[i];
        marked[i].setup_func = tests[i].setup_func ? culprit_cmocka_setup : NULL;
        marked[i].test_func = tests[i].test_func ? culprit_cmocka_body : NULL;
        marked[i].teardown_func = tests[i].teardown_func ? culprit_cmocka_teardown : NULL;
    }
    culprit_cmocka = group;
    failures = _cmocka_run_group_tests(name, marked, count, setup ? culprit_cmocka_group_setup : NULL,
                                       teardown ? culprit_cmocka_group_teardown : NULL);
    culprit_end(1);
    culprit_cmocka = outer;
    return failures;
}

#define _cmocka_run_group_tests culprit_cmocka_run
/* Skipping and stopping jump out too, but are no failures. */
#define _skip(file, line) (culprit_end(0), _skip(file, line))
#define _stop() (culprit_end(0), _stop())

#endif

#endif
