/* The handler runs while malloc is broken and, since there was a thread, locked. */
// flags: -O0
// flags: -O0 -static
// run: signal 6 SIGABRT

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static void *idle(void *argument) {
    return argument;
}

int main(int argc, char **argv) {
    pthread_t thread;
    pthread_create(&thread, NULL, idle, NULL);
    pthread_join(thread, NULL);
    char *block = malloc(5000);
    if (argc == 1) /* reached 1 */
        memset(block, 0x41, 5100);
    return malloc(9000) != NULL; /* crash */
}
