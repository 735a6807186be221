/* Runs jobs, written "NAME PRIORITY COST", from the most urgent queue to the least. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LEVELS 4
#define SLICE 40

enum severity { DEBUG, INFO, WARNING };

struct job {
    char name[16];
    int cost;
    struct job *next;
};

struct queue {
    struct job *head, *tail;
};

static struct queue *queues[LEVELS + 1];
static int warnings;

static void log_message(enum severity severity, const char *subject, const char *message) {
    if (severity == DEBUG)
        return;
    if (severity == WARNING) {
        if (warnings++ == 0)
            fputs("scheduler: there are warnings\n", stderr);
        fputs("warning: ", stderr);
    }
    fprintf(stderr, "%s: %s\n", subject, message);
    fflush(stderr);
}

static void push(struct queue *queue, struct job *job) {
    job->next = NULL;
    if (queue->tail != NULL)
        queue->tail->next = job;
    else
        queue->head = job;
    queue->tail = job;
}

static struct job *pop(struct queue *queue) {
    struct job *job = queue->head;
    if (job != NULL) {
        queue->head = job->next;
        if (queue->head == NULL)
            queue->tail = NULL;
    }
    return job;
}

static int level_for(const char *name, int priority) {
    int level = priority / 10;
    if (level >= LEVELS) {
        level = LEVELS;
        log_message(WARNING, name, "priority out of range");
    }
    return level;
}

static void submit(const char *name, int priority, int cost) {
    struct job *job = calloc(1, sizeof *job);
    if (job == NULL)
        exit(2);
    snprintf(job->name, sizeof job->name, "%s", name);
    job->cost = cost;
    int level = level_for(name, priority);
    log_message(cost > SLICE ? INFO : DEBUG, name, "submitted");
    push(queues[level], job);
}

static int run_queue(struct queue *queue, int clock) {
    struct job *job;
    while ((job = pop(queue)) != NULL) {
        int slice = job->cost < SLICE ? job->cost : SLICE;
        clock += slice;
        job->cost -= slice;
        if (job->cost > 0) {
            log_message(DEBUG, job->name, "preempted");
            push(queue, job);
        } else {
            printf("%6d %s\n", clock, job->name);
            free(job);
        }
    }
    return clock;
}

int main(int argc, char **argv) {
    FILE *file = argc == 2 ? fopen(argv[1], "r") : NULL;
    if (file == NULL) {
        fputs("usage: scheduler JOBS\n", stderr);
        return 2;
    }
    static struct queue storage[LEVELS];
    for (int level = 0; level < LEVELS; level++)
        queues[level] = &storage[level];

    char line[128], name[16];
    int priority, cost;
    while (fgets(line, sizeof line, file)) {
        if (sscanf(line, "%15s %3d %3d", name, &priority, &cost) == 3 && priority >= 0)
            submit(name, priority, cost);
        else
            log_message(INFO, "input", "line ignored");
    }
    fclose(file);

    int clock = 0;
    for (int level = 0; level < LEVELS; level++)
        clock = run_queue(queues[level], clock);
    printf("idle at %d\n", clock);
    return 0;
}
