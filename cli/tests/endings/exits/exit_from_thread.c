/* Any thread may end the process. */
// run: exit 6

#include <pthread.h>
#include <stdlib.h>

static void *leave(void *argument) {
    if (argument) /* reached 1 */
        exit(6);
    return NULL;
}

int main(int argc, char **argv) {
    pthread_t thread;
    pthread_create(&thread, NULL, leave, argv);
    pthread_join(thread, NULL);
}
