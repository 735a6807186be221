/* Stands in for the runtime in a program linked without libc: it runs, and records nothing. */

_Alignas(8) char __culprit_header_v1[4096];

unsigned __culprit_outcome(void *cell) { return 0; }

unsigned long __culprit_value(void *range, unsigned long key) { return key; }

void culprit_begin(const char *name) {}

void culprit_end(int failed) {}
