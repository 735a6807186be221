//! Why nothing is recorded, which a program says only when it is asked.

use core::ffi::{c_char, c_int};
use core::mem::ManuallyDrop;

use culprit_format::names::EXPLAIN_VARIABLE;

use crate::memory::c_text;
use crate::store;
use crate::sys::{self, Errno, File};

#[derive(Clone, Copy)]
pub enum Refusal {
    Off,
    Privileged,
    Layout,
    Full,
    System(Errno),
}

impl From<Errno> for Refusal {
    fn from(error: Errno) -> Self {
        Self::System(error)
    }
}

unsafe extern "C" {
    /// Returns null or a static string.
    safe fn strerrordesc_np(error: c_int) -> *const c_char;
}

impl Refusal {
    pub fn explain(self) {
        let reason: &[u8] = match self {
            Self::Off => b"CULPRIT_STORE is off",
            Self::Privileged => b"the program is setuid, setgid or has file capabilities",
            Self::Layout => b"the linker moved culprit_counters_end away from culprit_counters",
            Self::Full => b"the store is full; run `culprit merge` or raise CULPRIT_STORE_LIMIT",
            Self::System(Errno(error)) => {
                // SAFETY: the description is null or static.
                let description = unsafe { c_text(strerrordesc_np(error)) };
                return say([
                    b"not recording: cannot write in ",
                    store::folder(),
                    b": ",
                    description,
                ]);
            }
        };
        say([b"not recording: ", reason, b"", b""]);
    }
}

pub fn say([a, b, c, d]: [&[u8]; 4]) {
    if sys::variable(EXPLAIN_VARIABLE).is_some() {
        let errors = ManuallyDrop::new(File(libc::STDERR_FILENO));
        let _ = errors.write([b"culprit: ", a, b, c, d, b"\n"]);
    }
}
