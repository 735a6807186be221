//! Writes the counters of `full` probes. All of it is inlined, so that a probe calls nothing.

use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::{AtomicU64, fence};

use culprit_format::counters::{Cell, ONGOING, Range, Window};
use culprit_format::full::{
    TIME_ALL, TIME_CONDITIONS, TIMED_ALONE, TIMED_UNDER_RUNNER, TIMED_VARIABLE,
};
use culprit_format::{limit, names};

use crate::arch::symbols::local_address;
use crate::os::memory::{Shared, field};
use crate::os::sys::{self, is_single_threaded};
use crate::record::{explanation, module};

/// The times after which counters may become [`ONGOING`]: most, and those of conditions.
#[inline(always)]
fn timed() -> &'static [AtomicU64; 2] {
    let words = local_address!("__culprit_timed");
    // SAFETY: the symbol is two aligned words of this module.
    unsafe { &*(words as *const [AtomicU64; 2]) }
}

pub fn choose_timed() {
    let under_runner = sys::variable(names::CONTROL_VARIABLE).map(|_| TIMED_UNDER_RUNNER);
    let asked = sys::variable(TIMED_VARIABLE).and_then(|text| {
        if text == TIME_CONDITIONS.as_bytes() {
            return Some([TIMED_UNDER_RUNNER, u64::MAX]);
        }
        let count = if text == TIME_ALL.as_bytes() { Some(u64::MAX) } else { limit::parse(text) };
        if count.is_none() {
            explanation::say([b"ignoring CULPRIT_TIMED=", text, b", which is no number", b""]);
        }
        count.map(|count| [count; 2])
    });
    let ends = asked.unwrap_or([under_runner.unwrap_or(TIMED_ALONE); 2]);
    timed().iter().zip(ends).for_each(|(word, end)| word.store(end, Relaxed));
}

#[inline(always)]
pub fn note_outcome(cell: Shared<Cell>) {
    stamp(cell, tick());
}

#[inline(always)]
pub fn note_value(range: Shared<Range>, key: u64) {
    let now = if is_ongoing(range) { clock().load(Relaxed) } else { tick() };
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

/// Lets the probe of an ongoing site pass over what its range holds. `zero` is the key of 0.
#[inline(always)]
pub fn fit_window(window: Shared<Window>, range: Shared<Range>, zero: u64) {
    let [not_least, greatest] = [field!(range, not_least), field!(range, greatest)];
    let ends = || (!not_least.atomic().load(Relaxed), greatest.atomic().load(Relaxed));
    while is_ongoing(range) {
        let (least, greatest) = ends();
        let count = greatest.checked_sub(least).map_or(0, |span| span.saturating_add(1));
        field!(window, least).atomic().store(least ^ zero, Relaxed);
        field!(window, count).atomic().store(count, Relaxed);
        // Another thread may have widened the range, and fitted one word of the window to that.
        fence(SeqCst);
        if ends() == (least, greatest) {
            break;
        }
    }
}

#[inline(always)]
fn is_ongoing(range: Shared<Range>) -> bool {
    field!(range, times.last).atomic().load(Relaxed) == ONGOING
}

#[inline(always)]
fn clock() -> &'static AtomicU64 {
    field!(module::header(), clock).atomic()
}

/// Racing threads may share a tick, which costs less than a locked instruction would.
#[inline(always)]
fn tick() -> u64 {
    let now = clock().load(Relaxed) + 1;
    clock().store(now, Relaxed);
    now
}

#[inline(always)]
fn stamp(cell: Shared<Cell>, now: u64) {
    let first = field!(cell, first).atomic();
    if first.load(Relaxed) == 0 {
        first.store(now, Relaxed);
    }
    // What happens only once more keeps its exact time. A probe that is still timed does not come here.
    let last = field!(cell, last).atomic();
    let recurs = last.load(Relaxed) > timed()[0].load(Relaxed);
    last.store(if recurs { ONGOING } else { now }, Relaxed);
}

/// A lone thread is spared the locked instruction.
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
