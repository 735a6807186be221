/* Applies a day's stock movements and prints what is left in the warehouse. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BUCKETS 31

struct item {
    char name[24];
    int quantity;
    int cents;
    struct item *next;
};

static struct item *buckets[BUCKETS];
static long takings;

static unsigned hash(const char *name) {
    unsigned sum = 0;
    while (*name)
        sum = sum * 33 + (unsigned char)*name++;
    return sum % BUCKETS;
}

static struct item *find(const char *name) {
    for (struct item *item = buckets[hash(name)]; item; item = item->next) {
        if (strcmp(item->name, name) == 0)
            return item;
    }
    return NULL;
}

static void receive(const char *name, int quantity) {
    struct item *item = find(name);
    if (item == NULL) {
        unsigned bucket = hash(name);
        item = calloc(1, sizeof *item);
        if (item == NULL)
            exit(2);
        snprintf(item->name, sizeof item->name, "%s", name);
        item->cents = 100;
        item->next = buckets[bucket];
        buckets[bucket] = item;
    }
    item->quantity += quantity;
}

static void sell(const char *name, int quantity) {
    struct item *item = find(name);
    if (item == NULL) {
        printf("%s: not stocked\n", name);
        return;
    }
    if (quantity > item->quantity) {
        printf("%s: only %d left\n", name, item->quantity);
        quantity = item->quantity;
    }
    item->quantity -= quantity;
    takings += (long)quantity * item->cents;
}

static void set_price(struct item *item, int cents) {
    if (cents < item->cents / 2)
        printf("%s: on sale\n", item->name);
    item->cents = cents;
}

static void reprice(const char *name, int cents) {
    struct item *item = find(name);
    if (cents == 0) {
        printf("%s: a price is needed\n", name);
        return;
    }
    set_price(item, cents);
}

static void print_stock(void) {
    for (int bucket = 0; bucket < BUCKETS; bucket++) {
        for (struct item *item = buckets[bucket]; item; item = item->next)
            printf("%-24s %5d at %d\n", item->name, item->quantity, item->cents);
    }
    printf("takings %ld\n", takings);
}

int main(int argc, char **argv) {
    FILE *file = argc == 2 ? fopen(argv[1], "r") : NULL;
    if (file == NULL) {
        fputs("usage: inventory MOVEMENTS\n", stderr);
        return 2;
    }
    char line[128], verb[16], name[24];
    int amount;
    while (fgets(line, sizeof line, file)) {
        if (sscanf(line, "%15s %23s %4d", verb, name, &amount) != 3 || amount < 0)
            puts("bad line");
        else if (strcmp(verb, "receive") == 0)
            receive(name, amount);
        else if (strcmp(verb, "sell") == 0)
            sell(name, amount);
        else if (strcmp(verb, "price") == 0)
            reprice(name, amount);
        else
            printf("unknown movement %s\n", verb);
    }
    fclose(file);
    print_stock();
    return 0;
}
