//! A forked child is a run of its own, which starts with what its parent had recorded.

use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::arch::instructions::thread_pointer;
use crate::endings::failure;
use crate::os::lock::{self, Held};
use crate::os::mapping::Mapping;
use crate::os::memory::{Global, copy_nonzero};
use crate::os::real::__register_atfork;
use crate::record::{dump, marks};

/// The counters as they were before the fork, since the parent goes on writing to the shared ones.
/// Only the thread that holds the lock, which is kept here too, stores into it.
static FORKING: Global<Option<(Mapping, Held)>> = Global::new(None);
/// That thread, or 0.
static FORKER: AtomicUsize = AtomicUsize::new(0);

pub fn watch() {
    // SAFETY: the owner is never unloaded.
    unsafe {
        __register_atfork(Some(before), Some(in_parent), Some(in_child), core::ptr::null_mut())
    };
}

extern "C" fn before() {
    let Some(held) = lock::acquire() else { return };
    let Ok(image) = Mapping::private(dump::length()) else { return };
    for module in dump::modules() {
        if let (Some(layout), Some(copy)) = (module.layout(), module.counters_in(image.words())) {
            copy_nonzero(layout.counters(), copy);
        }
    }
    // SAFETY: this thread holds the lock.
    unsafe { FORKING.pointer().write(Some((image, held))) };
    FORKER.store(thread_pointer(), Relaxed);
}

fn take_prepared() -> Option<(Mapping, Held)> {
    FORKER.compare_exchange(thread_pointer(), 0, Relaxed, Relaxed).ok()?;
    // SAFETY: this thread holds the lock.
    unsafe { FORKING.pointer().replace(None) }
}

extern "C" fn in_parent() {
    drop(take_prepared());
}

extern "C" fn in_child() {
    failure::forget();
    if let Some((image, held)) = take_prepared() {
        marks::forget(&held);
        dump::renew(&image, &held);
    }
}
