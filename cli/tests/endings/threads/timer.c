/* The C library blocks every signal in the thread that serves a timer. */
// run: signal 11 SIGSEGV

#include <signal.h>
#include <time.h>
#include <unistd.h>

static void expire(union sigval value) {
    *(volatile int *)value.sival_ptr = 1; /* crash */
}

int main(int argc, char **argv) {
    struct sigevent event = {.sigev_notify = SIGEV_THREAD, .sigev_notify_function = expire};
    timer_t timer;
    timer_create(CLOCK_MONOTONIC, &event, &timer);
    timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1}, NULL);
    pause();
}
