//! Walks a stack by the unwind tables: frame pointers would skip the caller of libc.

use core::ffi::{c_int, c_void};

const CONTINUE: c_int = 0;
const STOP: c_int = 5;

unsafe extern "C" {
    fn _Unwind_Backtrace(
        visit: unsafe extern "C" fn(*mut c_void, *mut c_void) -> c_int,
        data: *mut c_void,
    ) -> c_int;
    fn _Unwind_GetIPInfo(frame: *mut c_void, is_interrupted: *mut c_int) -> u64;
}

/// Lets the unwinder do now what it does on first use.
pub fn warm_up() {
    walk(&mut |_, _| false);
}

/// Visits each frame's address, and whether a signal interrupted it, while `visit` returns true.
pub fn walk(mut visit: &mut dyn FnMut(u64, bool) -> bool) {
    unsafe extern "C" fn step(frame: *mut c_void, data: *mut c_void) -> c_int {
        let mut is_interrupted = 0;
        // SAFETY: the unwinder passes its frame, and the visitor that it was given below.
        let goes_on = unsafe {
            let address = _Unwind_GetIPInfo(frame, &mut is_interrupted);
            let visit = &mut *data.cast::<&mut dyn FnMut(u64, bool) -> bool>();
            address != 0 && visit(address, is_interrupted != 0)
        };
        if goes_on { CONTINUE } else { STOP }
    }
    // SAFETY: the visitor outlives the call.
    unsafe { _Unwind_Backtrace(step, (&raw mut visit).cast()) };
}
