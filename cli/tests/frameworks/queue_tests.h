/* The same tests for each C framework, which defines TEST_OF and SAME. Only test_wraps fails. */
#include "queue.h"

static int take_turns(int turns) {
    struct queue queue = {0};
    int last = queue_pop(&queue);
    queue_push(&queue, 10);
    for (int turn = 1; turn <= turns; turn++) {
        queue_push(&queue, 10 * turn + 10);
        last = queue_pop(&queue);
    }
    return last;
}

TEST_OF(test_empty, { SAME(take_turns(0), -1); })

TEST_OF(test_wraps, {
    int last = take_turns(5);
    SAME(last, 50);
})

TEST_OF(test_three_turns, { SAME(take_turns(3), 30); })
