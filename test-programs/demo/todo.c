/* A to-do list, driven by a script: "add MINUTES TITLE", "done TITLE", "defer TITLE" and "plan". */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOST_TASKS 64

struct task {
    char title[32];
    int minutes;
};

/* The first `count` slots hold the tasks, with no gaps. */
struct list {
    struct task *slots[MOST_TASKS];
    int count;
};

static void append(struct list *list, struct task *task) {
    if (list->count == MOST_TASKS) {
        puts("the list is full");
        exit(1);
    }
    list->slots[list->count++] = task;
}

/* Takes a task out, and fills its slot with the last one. */
static struct task *take(struct list *list, int at) {
    struct task *task = list->slots[at];
    list->slots[at] = NULL;
    list->count--;
    if (at < list->count - 1)
        list->slots[at] = list->slots[list->count];
    return task;
}

static struct task *take_titled(struct list *list, const char *title) {
    for (int at = 0; at < list->count; at++) {
        if (strcmp(list->slots[at]->title, title) == 0)
            return take(list, at);
    }
    printf("no task is called %s\n", title);
    return NULL;
}

static void add(struct list *list, int minutes, const char *title) {
    struct task *task = malloc(sizeof *task);
    if (task == NULL)
        exit(1);
    snprintf(task->title, sizeof task->title, "%s", title);
    task->minutes = minutes;
    append(list, task);
}

static int show(const struct task *task, int clock) {
    int end = clock + task->minutes;
    printf("%02d:%02d  %s\n", clock / 60, clock % 60, task->title);
    return end;
}

static void plan(const struct list *list) {
    int clock = 9 * 60;
    for (int at = 0; at < list->count; at++)
        clock = show(list->slots[at], clock);
}

static void obey(struct list *list, const char *line) {
    char title[32];
    int minutes;
    if (sscanf(line, "add %3d %31s", &minutes, title) == 2) {
        add(list, minutes, title);
    } else if (sscanf(line, "done %31s", title) == 1) {
        free(take_titled(list, title));
    } else if (sscanf(line, "defer %31s", title) == 1) {
        struct task *task = take_titled(list, title);
        if (task != NULL)
            append(list, task);
    } else if (strncmp(line, "plan", 4) == 0) {
        plan(list);
    }
}

int main(int argc, char **argv) {
    static struct list list;
    FILE *script = argc == 2 ? fopen(argv[1], "r") : NULL;
    if (script == NULL) {
        fputs("usage: todo SCRIPT\n", stderr);
        return 2;
    }
    for (char line[256]; fgets(line, sizeof line, script) != NULL;)
        obey(&list, line);
    return 0;
}
