/* Totals a timesheet whose lines read "DAY START END PROJECT", as in "tue 09:00 12:30 docs". */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DAYS 7
#define MOST_SHIFTS 64

struct shift {
    int start, end;
    char project[16];
};

struct day {
    struct shift shifts[MOST_SHIFTS];
    size_t count;
};

static const char *const DAY_NAMES[DAYS] = {"mon", "tue", "wed", "thu", "fri", "sat", "sun"};
static struct day week[DAYS];

static int parse_day(const char *text, struct day **day) {
    for (int i = 0; i < DAYS; i++) {
        if (strcmp(text, DAY_NAMES[i]) == 0) {
            *day = &week[i];
            return 0;
        }
    }
    return -1;
}

static int parse_time(const char *text, int *minutes) {
    int hour, minute;
    if (sscanf(text, "%2d:%2d", &hour, &minute) != 2)
        return -1;
    if (hour < 0 || hour > 23 || minute < 0 || minute > 59)
        return -1;
    *minutes = hour * 60 + minute;
    return 0;
}

static int overlaps(const struct day *day, const struct shift *shift) {
    for (size_t i = 0; i < day->count; i++) {
        if (shift->start < day->shifts[i].end && day->shifts[i].start < shift->end)
            return 1;
    }
    return 0;
}

static const char *add_shift(const char *line) {
    char name[16], start[16], end[16];
    struct shift shift;
    struct day *day = NULL;

    if (sscanf(line, "%15s %15s %15s %15s", name, start, end, shift.project) != 4)
        return "expected four fields";
    parse_day(name, &day);
    if (parse_time(start, &shift.start) < 0 || parse_time(end, &shift.end) < 0)
        return "bad time";
    if (shift.end <= shift.start)
        return "ends before it starts";
    if (overlaps(day, &shift))
        return "overlaps another shift";
    if (day->count == MOST_SHIFTS)
        return "too many shifts";
    day->shifts[day->count++] = shift;
    return NULL;
}

static int minutes_worked(const struct day *day) {
    int minutes = 0;
    for (size_t i = 0; i < day->count; i++) {
        if (strcmp(day->shifts[i].project, "lunch") != 0)
            minutes += day->shifts[i].end - day->shifts[i].start;
    }
    return minutes;
}

static void print_week(void) {
    int total = 0;
    for (int i = 0; i < DAYS; i++) {
        int minutes = minutes_worked(&week[i]);
        if (minutes > 0)
            printf("%s %2d:%02d\n", DAY_NAMES[i], minutes / 60, minutes % 60);
        total += minutes;
    }
    printf("all %2d:%02d\n", total / 60, total % 60);
}

int main(int argc, char **argv) {
    FILE *file = argc == 2 ? fopen(argv[1], "r") : NULL;
    if (file == NULL) {
        fputs("usage: timesheet FILE\n", stderr);
        return 2;
    }
    char line[128];
    for (int number = 1; fgets(line, sizeof line, file); number++) {
        const char *problem = line[0] == '#' ? NULL : add_shift(line);
        if (problem != NULL)
            printf("line %d: %s\n", number, problem);
    }
    fclose(file);
    print_week();
    return 0;
}
