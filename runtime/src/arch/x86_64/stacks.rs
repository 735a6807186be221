//! Calls that may move to another stack, and may be abandoned. One thread at a time makes them.

use core::arch::global_asm;
use core::sync::atomic::AtomicUsize;

/// The stack pointer of the innermost call, just below its saved registers.
static RESUME: AtomicUsize = AtomicUsize::new(0);

unsafe extern "C" {
    /// Calls `run(step)`, on `stack` unless that is 0.
    pub fn guard_enter(step: *mut (), run: unsafe extern "C" fn(*mut ()), stack: usize);
    /// Returns from the innermost `guard_enter`.
    pub fn guard_leave() -> !;
}

global_asm!(
    ".pushsection .text.culprit_guard, \"ax\", @progbits",
    ".globl guard_enter, guard_leave",
    ".hidden guard_enter, guard_leave",
    "guard_enter:",
    ".cfi_startproc",
    "push rbp",
    ".cfi_def_cfa_offset 16",
    ".cfi_offset rbp, -16",
    "mov rbp, rsp",
    ".cfi_def_cfa_register rbp",
    "push rbx; push r12; push r13; push r14; push r15",
    "push qword ptr [rip + {resume}]",
    "mov [rip + {resume}], rsp",
    "test rdx, rdx",
    "cmovnz rsp, rdx",
    "call rsi",
    "guard_leave:",
    "mov rsp, [rip + {resume}]",
    "pop qword ptr [rip + {resume}]",
    "pop r15; pop r14; pop r13; pop r12; pop rbx; pop rbp",
    "ret",
    ".cfi_endproc",
    ".popsection",
    resume = sym RESUME,
);
