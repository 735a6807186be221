//! Signals' actions and masks, as the kernel has them.

use core::ffi::c_int;

use libc::sigaction;

use crate::os::real::__real_sigaction;
use crate::os::sys::syscall;

// SAFETY: zeroes are the default action.
pub const DEFAULT: sigaction = unsafe { core::mem::zeroed() };

/// Returns the action that was in force.
#[inline(never)]
pub fn exchange(signal: c_int, new: Option<&sigaction>) -> sigaction {
    let mut old = DEFAULT;
    // SAFETY: callers pass valid signals, and handlers that are the program's or stay loaded.
    unsafe { __real_sigaction(signal, new.map_or(core::ptr::null(), |new| new), &mut old) };
    old
}

/// Sets the thread's blocked signals, one bit each from signal 1, and returns the earlier ones.
pub fn change_mask(how: c_int, mask: u64) -> u64 {
    let mut earlier = 0u64;
    // SAFETY: the kernel's signal set is one word.
    let _ = unsafe { syscall!(SYS_rt_sigprocmask, how, &raw const mask, &raw mut earlier, 8) };
    earlier
}

pub const fn bit(signal: c_int) -> u64 {
    1 << (signal - 1)
}
