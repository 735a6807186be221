/* Months, and their names. */
#ifndef CALENDAR_H
#define CALENDAR_H

#include <stddef.h>

struct month {
    int year;
    int index; /* 0 is January */
};

struct month month_add(struct month start, int months);
int month_days(struct month month);
/* Writes "March 2024", and returns its length, or -1 if it does not fit. */
int month_format(struct month month, char *text, size_t size);

#endif
