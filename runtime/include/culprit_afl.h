/* Lets a harness written for AFL++ build without afl-cc. It then handles one input a process, as it
 * does when it is run by hand. `culprit cc` includes this file where it sees the need.
 *
 * It includes nothing, so that it can come before a file's feature macros. */

#ifndef CULPRIT_AFL_H
#define CULPRIT_AFL_H

#ifndef __AFL_LOOP
#define __AFL_LOOP(count) \
    __extension__({ \
        static int culprit_afl_turns; \
        (void)(count); \
        ++culprit_afl_turns % 2; \
    })
#endif

#ifndef __AFL_INIT
#define __AFL_INIT() ((void)0)
#endif

#ifndef __AFL_FUZZ_TESTCASE_LEN

/* AFL++'s own limit. */
enum { culprit_afl_capacity = 1 << 20 };

extern long culprit_afl_read(int descriptor, void *to, __SIZE_TYPE__ count) __asm__("read");

static __inline__ unsigned char *culprit_afl_buffer(void) {
    static unsigned char buffer[culprit_afl_capacity];
    return buffer;
}

static __inline__ unsigned culprit_afl_length(void) {
    static unsigned length;
    long count;
    do {
        count = culprit_afl_read(0, culprit_afl_buffer() + length, culprit_afl_capacity - length);
        length += count > 0 ? (unsigned)count : 0;
    } while (count > 0);
    return length;
}

#define __AFL_FUZZ_INIT()
#define __AFL_FUZZ_TESTCASE_BUF culprit_afl_buffer()
#define __AFL_FUZZ_TESTCASE_LEN culprit_afl_length()

#endif

#endif
