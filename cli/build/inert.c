/* Stands in for the runtime in a program linked without libc: it runs, and records nothing. */

_Alignas(8) char __culprit_header_v1[4096];

unsigned long __culprit_timed[2];

/* Probes jump to these, with the place to resume in r11. */
__asm__(".pushsection .text\n"
        ".globl __culprit_new_outcome, __culprit_new_unsigned, __culprit_new_signed\n"
        ".hidden __culprit_new_outcome, __culprit_new_unsigned, __culprit_new_signed\n"
        ".globl __culprit_note_outcome, __culprit_note_unsigned, __culprit_note_signed\n"
        ".hidden __culprit_note_outcome, __culprit_note_unsigned, __culprit_note_signed\n"
        "__culprit_new_outcome: xorl %r10d, %r10d\n"
        "__culprit_note_outcome:\n"
        "__culprit_note_unsigned:\n"
        "__culprit_note_signed:\n"
        "__culprit_new_unsigned:\n"
        "__culprit_new_signed: notrack jmp *%r11\n"
        ".popsection");

void __culprit_notice(unsigned event, const void *place, const char *kind) {}

/* No twin is ever entered. */
char __culprit_tracing;

void __culprit_trace(void) {}

void __culprit_trace_measure(void) {}

__attribute__((weak)) void culprit_begin(const char *name) {}

__attribute__((weak)) void culprit_end(int failed) {}

/* Every test runs. */
void *__culprit_gate(const char *name, void *function) { return function; }

void *__culprit_gate_group(void *run_group) { return run_group; }
