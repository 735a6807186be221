//! Signals' actions.

use core::ffi::c_int;

use libc::sigaction;

use crate::arch::symbols::weak_function;
use crate::os::real::__real_sigaction;
use crate::os::{sys, tools};

// SAFETY: zeroes are the default action.
pub const DEFAULT: sigaction = unsafe { core::mem::zeroed() };

type Exchange = unsafe extern "C" fn(c_int, *const sigaction, *mut sigaction) -> c_int;

unsafe extern "C" {
    /// Neither a sanitizer nor a test's mock stands in front of this name.
    fn __sigaction(signal: c_int, new: *const sigaction, old: *mut sigaction) -> c_int;
}

/// Returns the action that was in force. A sanitizer has its own idea of that, and is asked.
pub fn exchange(signal: c_int, new: Option<&sigaction>) -> sigaction {
    // MemorySanitizer has not seen our stack being written.
    if let Some(new) = new
        && let Some(vouch) = weak_function!("__msan_unpoison" as extern "C" fn(&sigaction, usize))
    {
        vouch(new, size_of::<sigaction>());
    }
    exchange_by(if tools::has_sanitizer() { __real_sigaction } else { __sigaction }, signal, new)
}

/// As [`exchange`], unseen by a sanitizer, which may be in the middle of a report.
pub fn exchange_directly(signal: c_int, new: Option<&sigaction>) -> sigaction {
    exchange_by(__sigaction, signal, new)
}

#[inline(never)]
fn exchange_by(call: Exchange, signal: c_int, new: Option<&sigaction>) -> sigaction {
    let mut old = DEFAULT;
    if !sys::is_confined() {
        // SAFETY: callers pass valid signals, and handlers that are the program's or stay loaded.
        unsafe { call(signal, new.map_or(core::ptr::null(), |new| new), &mut old) };
    }
    old
}
