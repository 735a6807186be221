//! The slow paths of `full` probes: an outcome's first time, and a value beyond those seen.

use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicPtr, AtomicU8, AtomicU64};

use culprit_format::counters::{Cell, Range};

use crate::memory::{Shared, field};
use crate::{module, owner};

unsafe extern "C" {
    safe static __libc_single_threaded: AtomicU8;
}

/// Null until the constructor runs, since an ifunc resolver may not be able to reach libc.
static SINGLE_THREADED: AtomicPtr<AtomicU8> = AtomicPtr::new(core::ptr::null_mut());

pub fn learn_of_threads() {
    SINGLE_THREADED.store((&raw const __libc_single_threaded).cast_mut(), Relaxed);
}

#[inline(always)]
pub fn is_single_threaded() -> bool {
    // SAFETY: the pointer is null or libc's flag.
    unsafe { SINGLE_THREADED.load(Relaxed).as_ref() }.is_some_and(|flag| flag.load(Relaxed) != 0)
}

/// See [`culprit_format::names::NEW_OUTCOME_SYMBOL`].
pub unsafe extern "C" fn outcome(cell: *mut Cell) -> u32 {
    if let Some(forced) = owner::forces().and_then(|forces| forces.find(cell as usize)) {
        return u32::from(forced.flips());
    }
    // SAFETY: the probe passes its own counter.
    stamp(unsafe { Shared::new(cell) }, tick());
    0
}

/// See [`culprit_format::names::NEW_UNSIGNED_SYMBOL`].
pub unsafe extern "C" fn value(range: *mut Range, key: u64) -> u64 {
    if let Some(forced) = owner::forces().and_then(|forces| forces.find(range as usize)) {
        return forced.key_instead_of(key);
    }
    // SAFETY: the probe passes its own counter.
    let range = unsafe { Shared::new(range) };
    let now = tick();
    // The first key sets both ends, even if it equals one of the empty range's zeroes.
    let is_first = field!(range, times.first).atomic().load(Relaxed) == 0;
    if raise(field!(range, greatest).atomic(), key) || is_first {
        field!(range, greatest_time).atomic().store(now, Relaxed);
    }
    if raise(field!(range, not_least).atomic(), !key) || is_first {
        field!(range, least_time).atomic().store(now, Relaxed);
    }
    stamp(field!(range, times), now);
    key
}

/// Racing threads may share a tick, which costs less than a locked instruction would.
#[inline(always)]
fn tick() -> u64 {
    let clock = field!(module::header(), clock).atomic();
    let now = clock.load(Relaxed) + 1;
    clock.store(now, Relaxed);
    now
}

#[inline(always)]
fn stamp(cell: Shared<Cell>, now: u64) {
    let first = field!(cell, first).atomic();
    if first.load(Relaxed) == 0 {
        first.store(now, Relaxed);
    }
    field!(cell, last).atomic().store(now, Relaxed);
}

/// A counting loop comes here on every turn, so a lone thread is spared the locked instruction.
#[inline(always)]
fn raise(end: &AtomicU64, key: u64) -> bool {
    let is_beyond = key > end.load(Relaxed);
    if is_beyond && is_single_threaded() {
        end.store(key, Relaxed);
    } else if is_beyond {
        end.fetch_max(key, Relaxed);
    }
    is_beyond
}
