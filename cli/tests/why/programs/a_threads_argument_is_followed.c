// summary: through a null pointer
#include <pthread.h>

int *volatile counter;

static void *count(void *given) {
    ++*(int *)given; /* FAILURE */
    return NULL;
}

int main(void) {
    pthread_t thread;
    counter = NULL; /* VALUE: `counter` becomes NULL */
    pthread_create(&thread, NULL, count, counter); /* ADDRESS: argument 4 of pthread_create */
    pthread_join(thread, NULL);
}
