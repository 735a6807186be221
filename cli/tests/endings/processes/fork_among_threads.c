/* Threads may fork at the same time. */
// run: exit 0
// run: exit 0
// run: exit 0
// run: exit 0
// run: exit 0

#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void *split(void *argument) {
    pid_t child = fork();
    if (child == 0)
        _exit(0);
    waitpid(child, NULL, 0);
    return argument;
}

int main(int argc, char **argv) {
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, split, NULL);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
}
