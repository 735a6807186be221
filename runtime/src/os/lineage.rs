//! Tells a process from its children, mostly without a system call, which a filter may punish.

use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32};

use culprit_format::dump::PAGE;

use crate::os::mapping::Mapping;
use crate::os::sys::{self, syscall};

static PROCESS: AtomicU32 = AtomicU32::new(0);
/// In a page that the kernel zeroes in the child of any kind of fork. Null if it cannot.
static UNFORKED: AtomicPtr<AtomicBool> = AtomicPtr::new(core::ptr::null_mut());
static MAY_SHARE_MEMORY: AtomicBool = AtomicBool::new(false);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Relation {
    Same,
    /// It has a copy of our memory.
    Forked,
    /// It runs in our memory, as the child of a `vfork` does.
    Sharing,
}

/// Makes this the process that others are compared with, and returns its id.
pub fn begin() -> u32 {
    if unforked().is_none()
        && let Ok(page) = Mapping::private(PAGE)
        // SAFETY: the page is ours.
        && unsafe { syscall!(SYS_madvise, page.address, PAGE, libc::MADV_WIPEONFORK) }.is_ok()
    {
        UNFORKED.store(page.leak(), Relaxed);
    }
    unforked().inspect(|flag| flag.store(true, Relaxed));
    PROCESS.store(sys::process_id(), Relaxed);
    PROCESS.load(Relaxed)
}

pub fn expect_sharing() {
    MAY_SHARE_MEMORY.store(true, Relaxed);
}

pub fn relation() -> Relation {
    match unforked().map(|flag| flag.load(Relaxed)) {
        Some(false) => Relation::Forked,
        _ if sys::is_confined() || sys::process_id() == PROCESS.load(Relaxed) => Relation::Same,
        Some(true) => Relation::Sharing,
        None => Relation::Forked,
    }
}

/// As [`relation`], but blind to a child in our memory unless [`expect_sharing`] foretold one.
pub fn apparent_relation() -> Relation {
    let is_plain = !MAY_SHARE_MEMORY.load(Relaxed) && unforked().is_some_and(|it| it.load(Relaxed));
    if is_plain { Relation::Same } else { relation() }
}

fn unforked() -> Option<&'static AtomicBool> {
    // SAFETY: once set, the page is never unmapped.
    unsafe { UNFORKED.load(Relaxed).as_ref() }
}
