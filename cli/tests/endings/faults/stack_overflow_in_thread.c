/* Each thread needs its own signal stack. One line holds the function, as any part may fault. */
// flags: -O2
// flags: -O2 -static
// run: signal 11 stack-overflow

#include <pthread.h>

static int descend(volatile char *above) { volatile char frame[200]; return *frame = above ? descend(frame) + *above : 0; } /* crash */

static void *start(void *text) {
    return descend(text) ? text : NULL;
}

int main(int argc, char **argv) {
    pthread_t thread;
    pthread_create(&thread, NULL, start, *argv);
    pthread_join(thread, NULL);
}
