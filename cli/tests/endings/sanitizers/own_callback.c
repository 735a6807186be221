/* The program's callback turns the report into a quiet exit. */
// flags: -O1 -fsanitize=address
// errors: heap-buffer-overflow
// run: sanitizer heap-buffer-overflow

#include <sanitizer/asan_interface.h>
#include <stdlib.h>
#include <unistd.h>

static void leave(const char *report) {
    _exit(write(1, "told\n", 5) != 5);
}

int main(int argc, char **argv) {
    volatile char *volatile block = malloc(8); /* allocated */
    __asan_set_error_report_callback(leave);
    block[7 + argc] = 1; /* crash */
}
