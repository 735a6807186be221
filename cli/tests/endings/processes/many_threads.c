/* A thread that ends gives back its signal stack. */
// run: exit 0

#include <assert.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void *work(void *argument) {
    if (argument) /* reached 1 */
        pthread_exit(argument);
    return NULL;
}

static int mappings(void) {
    FILE *maps = fopen("/proc/self/maps", "r");
    int lines = 0;
    for (int byte; (byte = getc(maps)) != EOF;)
        lines += byte == '\n';
    fclose(maps);
    return lines;
}

int main(int argc, char **argv) {
    int before = mappings();
    for (int i = 0; i < 300; i++) {
        pthread_t thread;
        void *result;
        pthread_create(&thread, NULL, work, i % 2 ? argv : NULL);
        pthread_join(thread, &result);
        assert(result == (i % 2 ? argv : NULL));
    }
    assert(mappings() < before + 50);
}
