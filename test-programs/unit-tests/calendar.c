#include "calendar.h"

#include <stdio.h>
#include <string.h>

static const char *const NAMES[] = {"January",   "February", "March",    "April",
                                    "May",       "June",     "July",     "August",
                                    "September", "October",  "November", "December", NULL};

struct month month_add(struct month start, int months) {
    struct month sum = {start.year + months / 12, start.index + months % 12};
    if (sum.index < 0) {
        sum.index += 12;
        sum.year--;
    }
    if (sum.index > 12) { /* fault: should be >= */
        sum.index -= 12;
        sum.year++;
    }
    return sum;
}

static int is_leap(int year) {
    return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
}

int month_days(struct month month) {
    switch (month.index) {
    case 1:
        return is_leap(month.year) ? 29 : 28;
    case 3:
    case 5:
    case 8:
    case 10:
        return 30;
    default:
        return 31;
    }
}

int month_format(struct month month, char *text, size_t size) {
    const char *name = NAMES[month.index];
    if (month.year < 1 || month.year > 9999)
        return -1;
    if (strlen(name) + sizeof " 9999" > size)
        return -1;
    return sprintf(text, "%s %d", name, month.year);
}
