/* Prints the microseconds of CPU time that culprit_begin and culprit_end take together. */
#include <culprit.h>
#include <stdio.h>
#include <time.h>

static volatile unsigned sink;

static void handle(unsigned request) {
    for (unsigned bit = 0; bit < 8; bit++)
        if (request >> bit & 1)
            sink += bit;
}

static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return now.tv_sec + now.tv_nsec / 1e9;
}

static double time_requests(unsigned count, int marked) {
    double start = seconds();
    for (unsigned request = 0; request < count; request++) {
        if (marked)
            culprit_begin("GET /index.html");
        handle(request);
        if (marked)
            culprit_end(0);
    }
    return (seconds() - start) / count;
}

int main(void) {
    double bare = time_requests(100000, 0);
    /* The first 4,096 runs are all written to the store. Later ones are sampled. */
    double kept = time_requests(4096, 1);
    time_requests(100000, 1);
    double sampled = time_requests(100000, 1);
    printf("%.1f\t%.1f\n", (kept - bare) * 1e6, (sampled - bare) * 1e6);
}
