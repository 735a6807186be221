#include <assert.h>

#define TEST_OF(name, ...) static void name(void) __VA_ARGS__
#define SAME(actual, expected) assert(actual == expected)
#include "queue_tests.h"

static struct queue shared;

static void test_fills(void) {
    assert(queue_push(&shared, 7));
}

static void test_needs_the_filling(void) {
    assert(queue_pop(&shared) == 7);
}

int main(void) {
    void (*const later[])(void) = {test_three_turns, test_fills, test_needs_the_filling};
    test_empty();
    test_wraps();
    for (int test = 0; test < 3; test++)
        later[test]();
}
