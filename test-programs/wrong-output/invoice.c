/* Prices an order. Lines read "item CATEGORY QUANTITY CENTS", "member" or "ship ZONE".
 * Ten or more of an item earn 5% off, and fifty or more 12%. Members get 3% off the whole. */
#include <stdio.h>
#include <string.h>

#define MOST_ITEMS 32
#define FREE_SHIPPING_CENTS 200000

struct item {
    char category[12];
    int quantity;
    int cents;
};

struct order {
    struct item items[MOST_ITEMS];
    int count;
    int is_member;
    int zone;
};

static int bulk_percent(int quantity) {
    if (quantity >= 50)
        return 12;
    if (quantity > 10)
        return 5;
    return 0;
}

static int tax_percent(const char *category) {
    if (strcmp(category, "food") == 0)
        return 0;
    if (strcmp(category, "books") == 0)
        return 5;
    return 20;
}

static long percent_of(long cents, int percent) {
    return (cents * percent + 50) / 100;
}

static long shipping(const struct order *order, long goods) {
    if (order->count == 0 || goods >= FREE_SHIPPING_CENTS)
        return 0;
    switch (order->zone) {
    case 1:
        return 499;
    case 2:
        return 999;
    default:
        return 2499;
    }
}

static void print_amount(const char *label, long cents) {
    printf("%-12s %8ld.%02ld\n", label, cents / 100, cents % 100);
}

static void print_invoice(const struct order *order) {
    long goods = 0, tax = 0;
    for (int i = 0; i < order->count; i++) {
        const struct item *item = &order->items[i];
        long cents = (long)item->quantity * item->cents;
        cents -= percent_of(cents, bulk_percent(item->quantity));
        if (order->is_member)
            cents -= percent_of(cents, 3);
        print_amount(item->category, cents);
        goods += cents;
        tax += percent_of(cents, tax_percent(item->category));
    }
    long carriage = shipping(order, goods);
    print_amount("tax", tax);
    print_amount("shipping", carriage);
    print_amount("total", goods + tax + carriage);
}

static int read_line(struct order *order, const char *line) {
    struct item item;
    if (sscanf(line, "item %11s %4d %6d", item.category, &item.quantity, &item.cents) == 3) {
        if (item.quantity < 1 || item.cents < 0 || order->count == MOST_ITEMS)
            return -1;
        order->items[order->count++] = item;
    } else if (strncmp(line, "member", 6) == 0) {
        order->is_member = 1;
    } else if (sscanf(line, "ship %1d", &order->zone) != 1) {
        return -1;
    }
    return 0;
}

int main(int argc, char **argv) {
    FILE *file = argc == 2 ? fopen(argv[1], "r") : NULL;
    if (file == NULL) {
        fputs("usage: invoice ORDER\n", stderr);
        return 2;
    }
    struct order order = {.zone = 1};
    char line[128];
    while (fgets(line, sizeof line, file)) {
        if (read_line(&order, line) < 0)
            puts("bad line");
    }
    fclose(file);
    print_invoice(&order);
    return 0;
}
