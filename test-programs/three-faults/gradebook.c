/* Keeps a class's marks. Commands: "enrol NAME", "mark NAME POINTS", "mean NAME", "leave NAME",
 * "pair NAME NAME" and "grade NAME". */
#include <assert.h>
#include <stdio.h>
#include <string.h>

#define MOST_STUDENTS 16
#define MOST_MARKS 32

struct student {
    char name[16];
    int marks[MOST_MARKS];
    int count;
    struct student *partner;
};

static struct student students[MOST_STUDENTS];
static int enrolled;

static struct student *lookup(const char *name) {
    for (int i = 0; i < enrolled; i++) {
        if (strcmp(students[i].name, name) == 0)
            return &students[i];
    }
    return NULL;
}

static void enrol(const char *name) {
    if (lookup(name) != NULL || enrolled == MOST_STUDENTS) {
        printf("cannot enrol %s\n", name);
        return;
    }
    snprintf(students[enrolled].name, sizeof students[enrolled].name, "%s", name);
    enrolled++;
}

static void add_mark(struct student *student, int points) {
    if (points < 0 || points > 100 || student->count == MOST_MARKS) {
        printf("mark for %s refused\n", student->name);
        return;
    }
    student->marks[student->count++] = points;
}

static void print_mean(const struct student *student) {
    int sum = 0;
    int count = student->count;
    for (int i = 0; i < count; i++)
        sum += student->marks[i];
    printf("%s: mean %d\n", student->name, sum / count);
}

static int best_mark(const struct student *student) {
    int best = 0;
    for (int i = 0; i < student->count; i++) {
        if (student->marks[i] > best)
            best = student->marks[i];
    }
    return best;
}

static char letter(int band) {
    static const char LETTERS[] = "EDCBA";
    assert(band < (int)strlen(LETTERS));
    return LETTERS[band];
}

static void print_grade(const struct student *student) {
    int band = best_mark(student) / 20;
    printf("%s: grade %c\n", student->name, letter(band));
}

static void unpair(struct student *student) {
    if (student->partner != NULL)
        student->partner->partner = NULL;
    student->partner = NULL;
}

static void pair(struct student *student, const char *name) {
    struct student *other = lookup(name);
    if (other == student) {
        puts("nobody is their own partner");
        return;
    }
    unpair(student);
    unpair(other);
    student->partner = other;
    other->partner = student;
}

static void obey(const char *line) {
    char verb[16], name[16], extra[16] = "";
    int points;
    if (sscanf(line, "%15s %15s %15s", verb, name, extra) < 2) {
        puts("bad command");
        return;
    }
    if (strcmp(verb, "enrol") == 0) {
        enrol(name);
        return;
    }
    struct student *student = lookup(name);
    if (student == NULL)
        printf("%s is not enrolled\n", name);
    else if (strcmp(verb, "mark") == 0 && sscanf(extra, "%4d", &points) == 1)
        add_mark(student, points);
    else if (strcmp(verb, "mean") == 0)
        print_mean(student);
    else if (strcmp(verb, "grade") == 0)
        print_grade(student);
    else if (strcmp(verb, "pair") == 0)
        pair(student, extra);
    else if (strcmp(verb, "leave") == 0)
        unpair(student);
    else
        puts("bad command");
}

int main(int argc, char **argv) {
    FILE *file = argc == 2 ? fopen(argv[1], "r") : NULL;
    if (file == NULL) {
        fputs("usage: gradebook COMMANDS\n", stderr);
        return 2;
    }
    char line[128];
    while (fgets(line, sizeof line, file))
        obey(line);
    fclose(file);
    for (int i = 0; i < enrolled; i++) {
        const struct student *partner = students[i].partner;
        printf("%s works with %s\n", students[i].name, partner ? partner->name : "nobody");
    }
    return 0;
}
