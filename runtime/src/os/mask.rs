//! Blocked signals, and how faults stay deliverable in a thread that blocks them.
//!
//! The kernel answers a blocked fault by killing the process, with no handler. So the mask that it
//! gets is a disguise of the program's: faults are unblocked, and three little-used signals make a
//! pattern that programs do not. That needs no state, so it survives `siglongjmp`, handlers and new
//! threads.
//!
//! | The program blocks | The kernel blocks |
//! | --- | --- |
//! | everything, give or take | the same without four faults and SIGSTKFLT |
//! | SIGSEGV among a few | the same without SIGSEGV, and with SIGSTKFLT and signal 47 |

use core::ffi::c_int;

use libc::{SIG_BLOCK, SIG_SETMASK, SIG_UNBLOCK, SIGBUS, SIGFPE, SIGILL, SIGSEGV, sigset_t};

use crate::os::sys::syscall;

/// Nothing sends it.
const UNUSED: u64 = bit(libc::SIGSTKFLT);
const REAL_TIME: u64 = bit(47);
/// A mask from `sigfillset` has all of these, and one from `sigemptyset` none.
const PATTERN: u64 = UNUSED | REAL_TIME | bit(libc::SIGPWR);

struct Disguise {
    faults: u64,
    programs_pattern: u64,
    kernels_pattern: u64,
}

const DISGUISES: [Disguise; 2] = [
    Disguise {
        faults: bit(SIGSEGV) | bit(SIGBUS) | bit(SIGILL) | bit(SIGFPE),
        programs_pattern: PATTERN,
        kernels_pattern: PATTERN & !UNUSED,
    },
    Disguise { faults: bit(SIGSEGV), programs_pattern: 0, kernels_pattern: UNUSED | REAL_TIME },
];

impl Disguise {
    fn of_kernels(mask: u64) -> Option<&'static Self> {
        DISGUISES.iter().find(|it| mask & (PATTERN | it.faults) == it.kernels_pattern)
    }

    fn for_programs(mask: u64) -> Option<&'static Self> {
        DISGUISES.iter().find(|it| mask & (PATTERN | it.faults) == it.programs_pattern | it.faults)
    }

    /// Puts it on or takes it off.
    fn toggle(&self, mask: u64) -> u64 {
        mask ^ self.faults ^ self.programs_pattern ^ self.kernels_pattern
    }
}

pub const fn bit(signal: c_int) -> u64 {
    1 << (signal - 1)
}

/// The word of a set that the kernel reads.
pub fn word(set: &mut sigset_t) -> &mut u64 {
    // SAFETY: a set is an array of words.
    unsafe { &mut *core::ptr::from_mut(set).cast() }
}

/// Sets the thread's blocked signals, and returns the earlier ones.
pub fn change(how: c_int, mask: u64) -> u64 {
    let mut earlier = 0u64;
    // SAFETY: the kernel's signal set is one word.
    let _ = unsafe { syscall!(SYS_rt_sigprocmask, how, &raw const mask, &raw mut earlier, 8) };
    earlier
}

pub fn disguised(programs: u64) -> u64 {
    Disguise::for_programs(programs).map_or(programs, |it| it.toggle(programs))
}

pub fn undisguised(kernels: u64) -> u64 {
    Disguise::of_kernels(kernels).map_or(kernels, |it| it.toggle(kernels))
}

/// For a mask that the thread inherited.
pub fn disguise_current() {
    let current = change(SIG_BLOCK, 0);
    if disguised(current) != current {
        change(SIG_SETMASK, disguised(current));
    }
}

/// Follows the program's own change of the mask, which the kernel had as `earlier`.
pub extern "C" fn follow(how: c_int, set: u64, earlier: u64) {
    let changed = |mask: u64| match how {
        SIG_BLOCK => mask | set,
        SIG_UNBLOCK => mask & !set,
        _ => set,
    };
    let programs = changed(undisguised(earlier));
    // One that unblocks signals one by one passes through our pattern, which must not hide faults.
    let is_mistakable = Disguise::of_kernels(programs).is_some();
    let wanted = if is_mistakable { programs ^ UNUSED } else { disguised(programs) };
    if wanted != changed(earlier) {
        // The C library keeps two signals for itself, and never lets them be blocked.
        change(SIG_SETMASK, wanted & !(bit(32) | bit(33)));
    }
}
