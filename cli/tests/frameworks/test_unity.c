#include "unity.h"

#define TEST_OF(name, ...) static void name(void) __VA_ARGS__
#define SAME(actual, expected) TEST_ASSERT_EQUAL_INT(expected, actual)
#include "queue_tests.h"

void setUp(void) {}

void tearDown(void) {}

int main(void) {
    UNITY_BEGIN();
    RUN_TEST(test_empty);
    RUN_TEST(test_wraps);
    RUN_TEST(test_three_turns);
    return UNITY_END();
}
