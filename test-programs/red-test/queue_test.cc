#include <gtest/gtest.h>

#include "queue.h"

TEST(Queue, StartsEmpty) {
    queue q{};
    EXPECT_EQ(queue_pop(&q), -1);
}

TEST(Queue, KeepsOrder) {
    queue q{};
    queue_push(&q, 10);
    queue_push(&q, 20);
    EXPECT_EQ(queue_pop(&q), 10);
    EXPECT_EQ(queue_pop(&q), 20);
}

TEST(Queue, RefusesWhenFull) {
    queue q{};
    for (int item = 0; item < QUEUE_CAPACITY; item++)
        EXPECT_TRUE(queue_push(&q, item));
    EXPECT_FALSE(queue_push(&q, 9));
}

TEST(Queue, WrapsAround) {
    queue q{};
    queue_push(&q, 10);
    for (int item = 10; item <= 50; item += 10) {
        queue_push(&q, item + 10);
        ASSERT_EQ(queue_pop(&q), item);
    }
}
