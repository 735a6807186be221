// summary: through a null pointer
#include <stddef.h>

struct reader { char *volatile buffer; int is_open; };
static char storage[8];

static void reopen(struct reader *r, int size) {
    if (size > 4) /* SKIPPED: `size > 4` is false (`size` = 4), which skips the write to `r->buffer` */
        r->buffer = storage;
    r->is_open = 1; /* NEVER */
}

int main(int count, char **arguments) {
    struct reader r;
    r.buffer = NULL; /* ADDRESS: `r.buffer` becomes NULL */
    reopen(&r, count + 2);
    return r.buffer[0]; /* FAILURE */
}
