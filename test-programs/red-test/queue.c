#include "queue.h"

int queue_push(struct queue *queue, int item) {
    if (queue->count == QUEUE_CAPACITY)
        return 0;
    queue->items[(queue->head + queue->count) % QUEUE_CAPACITY] = item;
    queue->count++;
    return 1;
}

int queue_pop(struct queue *queue) {
    if (queue->count == 0)
        return -1;
    int item = queue->items[queue->head];
    queue->head++;
    if (queue->head == QUEUE_CAPACITY)
        queue->head = 1; /* fault: should be 0 */
    queue->count--;
    return item;
}
