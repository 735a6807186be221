//! Writes the counters of `full` probes. All of it is inlined, so that a probe calls nothing.

use core::sync::atomic::{AtomicU64, Ordering::Relaxed};

use culprit_format::counters::{Cell, Range};

use crate::os::memory::{Shared, field};
use crate::os::sys::is_single_threaded;
use crate::record::module;

#[inline(always)]
pub fn note_outcome(cell: Shared<Cell>) {
    stamp(cell, tick());
}

#[inline(always)]
pub fn note_value(range: Shared<Range>, key: u64) {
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
