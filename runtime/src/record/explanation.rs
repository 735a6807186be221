//! What a program says of its recording, only when it is asked.

use core::ffi::{c_char, c_int};
use core::mem::ManuallyDrop;

use culprit_format::names::EXPLAIN_VARIABLE;

use crate::os::file::File;
use crate::os::memory::c_text;
use crate::os::sys::{self, Errno};
use crate::record::refusal::Refusal;
use crate::record::store;

unsafe extern "C" {
    /// Returns null or a static string.
    safe fn strerrordesc_np(error: c_int) -> *const c_char;
}

pub fn explain(refusal: Refusal) {
    let reason: &[u8] = match refusal {
        Refusal::Off => b"CULPRIT_STORE is off",
        Refusal::Privileged => b"the program is setuid, setgid or has file capabilities",
        Refusal::Layout => b"the linker moved culprit_counters_end away from culprit_counters",
        Refusal::Full => b"the store is full; run `culprit merge` or raise CULPRIT_STORE_LIMIT",
        Refusal::System(Errno(error)) => {
            // SAFETY: the description is null or static.
            let description = unsafe { c_text(strerrordesc_np(error)) };
            return say([b"not recording: cannot write in ", store::folder(), b": ", description]);
        }
    };
    say([b"not recording: ", reason, b"", b""]);
}

pub fn say([a, b, c, d]: [&[u8]; 4]) {
    if sys::variable(EXPLAIN_VARIABLE).is_some() {
        let errors = ManuallyDrop::new(File(libc::STDERR_FILENO));
        let _ = errors.write([b"culprit: ", a, b, c, d, b"\n"]);
    }
}
