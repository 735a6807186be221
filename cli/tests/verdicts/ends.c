/* Ends in the way that its input names. Each way is on one line, where its failure is placed. */

#define _GNU_SOURCE
#include <limits.h>
#include <pthread.h>
#include <sanitizer/asan_interface.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#pragma weak __asan_set_error_report_callback
#pragma weak __sanitizer_set_death_callback

static void *volatile kept;
static volatile int big = INT_MAX, zero, shared;
static pthread_mutex_t first = PTHREAD_MUTEX_INITIALIZER, second = PTHREAD_MUTEX_INITIALIZER;

static void on_report(const char *report) {}
static void on_death(void) {}
static void close_errors(void) { close(2); }
static void chatter(void) { for (int i = 0; i < 9000; i++) fputs("all is well\n", stderr); }
/* Leaves no pointer on the stack for LeakSanitizer to find. */
static void forget(void) { volatile char scrub[4096] = {0}; kept = NULL; }
static void lock_both(pthread_mutex_t *a, pthread_mutex_t *b) {
    pthread_mutex_lock(a), pthread_mutex_lock(b), pthread_mutex_unlock(b), pthread_mutex_unlock(a);
}

static int finished;
static void *write_shared(void *unused) {
    shared = 1;
    __atomic_store_n(&finished, 1, __ATOMIC_RELAXED);
    return NULL;
}
static pthread_t write_in_thread(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, write_shared, NULL);
    while (!__atomic_load_n(&finished, __ATOMIC_RELAXED)) sched_yield();
    return thread;
}

#ifdef OWN_SUPPRESSIONS
const char *__asan_default_suppressions(void) { return "interceptor_via_fun:end_as"; }
#endif

#define ON(way) if (size == strlen(way) && memcmp(data, way, size) == 0)

void end_as(const uint8_t *data, size_t size) {
    char *heap = malloc(4), local[16];
    void *(*volatile copy)(void *, const void *, size_t) = memcpy;
    pthread_t thread;
    sigset_t all;
    sigfillset(&all);
    ON("status") { free(heap); exit(3); }
    ON("exit") { free(heap); exit(0); }
    ON("raw-exit") syscall(SYS_exit_group, 0);
    ON("null") *(volatile int *)0 = 1;
    ON("abort") abort();
    ON("divide") shared = big / zero;
    ON("trap") __builtin_trap();
    ON("blocked") { sigprocmask(SIG_BLOCK, &all, NULL); *(volatile int *)0 = 1; }
    ON("child") { if (fork()) wait(NULL); else *(volatile int *)0 = 1; }
    ON("term") raise(SIGTERM);
    ON("kill") raise(SIGKILL);
    ON("hang") for (;;) pause();
    ON("quote") fputs("SUMMARY: AddressSanitizer: heap-buffer-overflow\n", stderr);
    ON("interpret") fputs("script.lox:3:5: runtime error: undefined variable\n", stderr);
    ON("overflow") heap[size] = 1;
    ON("copy") copy(local, heap, 5);
    ON("use-freed") { free(heap); shared = heap[1]; }
    ON("free-twice") { free(heap); free(heap); }
    ON("too-big") kept = malloc((size_t)1 << 50);
    ON("callback") { __asan_set_error_report_callback(on_report); heap[size] = 1; }
    ON("leak") { kept = malloc(40); forget(); }
    ON("late-leak") { chatter(); kept = malloc(40); forget(); }
    ON("mute-leak") { atexit(close_errors); kept = malloc(40); forget(); }
    ON("signed") shared = big + (int)size;
    ON("early-signed") { shared = big + (int)size; chatter(); }
    ON("unset") { if (heap[1]) puts("set"); }
    ON("unset-copy") { int i; copy(&i, heap, sizeof i); int next = i + zero; if (next > 7) puts("set"); }
    ON("own-death") { __sanitizer_set_death_callback(on_death); if (heap[1]) puts("set"); }
    ON("race") { thread = write_in_thread(); shared = 2; pthread_join(thread, NULL); }
    ON("deadlock") { lock_both(&first, &second); lock_both(&second, &first); }
    ON("unlock") pthread_mutex_unlock(&first);
    ON("memory") { kept = malloc((size_t)3 << 30); free(kept); }
    ON("overwrite") *(uint8_t *)data = 0;
    free(heap);
}

#if defined(HARNESS)
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    end_as(data, size);
    return 0;
}
#endif
