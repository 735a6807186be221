#include <stdint.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    int len;
    unsigned ready : 1;
    int level : 3;
    union { long number; char *text; };
    struct { short x, y; } at;
    char name[16];
} buffer;

buffer shared = {3, 1, -2, {5}, {1, 2}, "abc"};
int grid[3][4];

static int look(buffer *b, void *opaque, int i, size_t size) {
    int hits = 0, cells[i + 1];
    if (i >= b->len) hits = 1; //: null b == NULL ; bounds i >= b->len
    if (shared.len == 3 && shared.at.y > 1) hits = 2; //: branch shared.len == 3 ; branch shared.at.y > 1
    if (b->ready && b->level < 0) hits = 3; //: null b == NULL ; branch b->ready != 0 ; branch b->level < 0
    if (!((buffer *)opaque)->text) hits = 4; //: null opaque == NULL ; null opaque->text == NULL
    shared.name[i] = 'z'; //: bounds i < 16 ; value i >= N
    grid[1][i] = hits; //: bounds i < 4 ; value i >= N ; value grid[1][i] >= N
    cells[i] = 1; //: bounds i < i + 1 ; value i >= N
    memset(shared.name, 'q', size - 1); //: value size - 1 >= N
    uintptr_t address = (uintptr_t)b; //: none
    long used = b->name + 2 - shared.name; //: value used >= N
    return hits + (int)used; //: value hits + used >= N
}

int main(void) {
    for (int i = 0; i < 4; i++) printf("%d %s\n", look(&shared, &shared, i, 3), shared.name);
}
