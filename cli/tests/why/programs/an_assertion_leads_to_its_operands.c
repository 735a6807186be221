// summary: an assertion fails, since `s->depth == 0` is false
#include <assert.h>

struct stack { int depth, capacity; };

static void push(struct stack *s) {
    s->depth += 1; /* VALUE: `s->depth` becomes 1 (it was 0) */
}

static void finish(struct stack *s) {
    assert(s->depth == 0); /* FAILURE: is false (`s->depth` = 1) */
}

int main(void) {
    static struct stack s;
    s.capacity = 8; /* NEVER */
    push(&s);
    finish(&s);
}
