/* A queue of a few numbers, in a ring. */
#ifndef QUEUE_H
#define QUEUE_H

#ifdef __cplusplus
extern "C" {
#endif

enum { QUEUE_CAPACITY = 4 };

struct queue {
    int head, count;
    int items[QUEUE_CAPACITY];
};

/* Returns 0 if the queue is full. */
int queue_push(struct queue *queue, int item);
/* Returns -1 if the queue is empty. */
int queue_pop(struct queue *queue);

#ifdef __cplusplus
}
#endif

#endif
