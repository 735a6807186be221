// builds: -O0 -fsanitize=address | -O2 -fsanitize=address
// summary: `cache.latest->size` is read in a block of 16 bytes that has been freed
#include <stdlib.h>

struct entry { long key, size; };
struct { struct entry *volatile latest; } cache;

static void remember(struct entry *entry) {
    cache.latest = entry; /* ADDRESS: `cache.latest` becomes */
}

static void discard(struct entry *entry) {
    free(entry); /* FREED: during `discard(...)` at */
}

int main(void) {
    struct entry *entry = malloc(sizeof *entry);
    entry->size = 3; /* NEVER */
    remember(entry);
    discard(entry);
    return cache.latest->size; /* FAILURE */
}
