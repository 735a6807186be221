//! What the owner does about each [`culprit_format::notice`].

use core::ffi::{c_char, c_void};

use culprit_format::notice;

use crate::endings::{confinement, exit, threads, undefined};
use crate::os::lineage;

/// # Safety
/// The arguments must be those that the pass gives.
pub unsafe extern "C" fn heed(event: u32, place: *mut c_void, kind: *const c_char) {
    match event {
        // SAFETY: the caller's promise.
        notice::CHECK_FAILED => unsafe { undefined::on_failed_check(place.cast(), kind) },
        notice::CONFINING => confinement::begin(),
        notice::SHARING_MEMORY => lineage::expect_sharing(),
        notice::EXECUTING => exit::set_executing(true),
        notice::EXECUTION_FAILED => exit::set_executing(false),
        notice::THREAD_STARTED => threads::adopt(),
        _ => {}
    }
}
