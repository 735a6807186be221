// summary: the divisor `parts.tm_sec - 7` is 0
#include <string.h>
#include <time.h>

int main(void) {
    struct tm parts;
    time_t moment = 7;
    memset(&parts, 0, sizeof parts); /* NEVER */
    gmtime_r(&moment, &parts);
    return 5 / (parts.tm_sec - 7); /* VALUE: the last call into such code was `gmtime_r(...)` */
}
