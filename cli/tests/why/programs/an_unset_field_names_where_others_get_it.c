// summary: through a null pointer
#include <stdlib.h>

struct node { int *volatile weight; };
static int one = 1;

static struct node *leaf(void) {
    struct node *made = calloc(1, sizeof *made);
    made->weight = &one;
    return made;
}

static struct node *branch(void) {
    return calloc(1, sizeof(struct node)); /* ADDRESS: as it does for others at an_unset_field_names_where_others_get_it.c:9 */
}

int main(void) {
    struct node *first = leaf(), *second = branch();
    int sum = *first->weight;
    return sum + *second->weight; /* FAILURE */
}
