/* A harness in the form that AFL++ documents for its persistent mode. */
#include <stdio.h>

__AFL_FUZZ_INIT();

static int *volatile nowhere;

int main(void) {
#ifdef __AFL_HAVE_MANUAL_CONTROL
    __AFL_INIT();
#endif
    unsigned char *input = __AFL_FUZZ_TESTCASE_BUF;
    while (__AFL_LOOP(10000)) {
        int length = __AFL_FUZZ_TESTCASE_LEN;
        if (length > 2 && input[2] == '!')
            *nowhere = 1; /* crash */
        printf("%d\n", length);
    }
    return 0;
}
