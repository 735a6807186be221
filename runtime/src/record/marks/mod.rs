//! Runs that the program marks with `culprit.h`.
//!
//! All threads share the counters. Each `begin` moves what they hold into the runs that are open and
//! leaves them zero, so a run gets all that held in the process between its `begin` and its end.

mod counts;
mod log;
mod sample;
mod slot;

use core::ffi::c_int;
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use culprit_format::dump::ending;
use culprit_format::marks::marking;

use crate::arch::instructions::thread_pointer;
use crate::os::lock::{self, Held};
use crate::os::memory::field;
use crate::record::{dump, module};
use counts::{Count, each_count};
pub use slot::Slot;

/// Runs that begin while this many are open are not recorded.
const MAX_OPEN_RUNS: usize = 1024;

static SLOTS: [Slot; MAX_OPEN_RUNS] = [const { Slot::new() }; MAX_OPEN_RUNS];
/// How many slots have ever been used.
static USED: AtomicUsize = AtomicUsize::new(0);

fn open_runs() -> impl Iterator<Item = &'static Slot> {
    SLOTS.iter().take(USED.load(Acquire)).filter(|slot| slot.thread() != 0)
}

fn run_of_this_thread() -> Option<&'static Slot> {
    open_runs().find(|slot| slot.thread() == thread_pointer())
}

pub fn any_open() -> bool {
    open_runs().next().is_some()
}

/// This thread's run, or else the only one, for which this thread is presumably working.
pub fn run_to_blame() -> Option<&'static Slot> {
    let mut open = open_runs();
    run_of_this_thread().or(open.next().filter(|_| open.next().is_none()))
}

pub fn begin(name: &[u8], held: &Held) {
    if let Some(abandoned) = run_of_this_thread() {
        close(abandoned, ending::UNFINISHED, 0, held);
    }
    field!(module::header(), marking).set(marking::MARKS);
    if !any_open() {
        field!(module::header(), clock).atomic().store(0, Relaxed);
    }
    drain(held);
    let Some(index) = SLOTS.iter().position(|slot| slot.thread() == 0) else { return };
    if SLOTS[index].open(index, name, held).is_ok() {
        USED.fetch_max(index + 1, Release);
    }
}

pub extern "C" fn end(failed: bool) {
    finish(ending::MARKED, failed.into());
}

/// Ends this thread's run, if it has one.
pub fn finish(ending: u32, status: c_int) {
    if let Some(run) = run_of_this_thread()
        && dump::seems_of_this_process()
        && let Some(held) = lock::acquire()
    {
        close(run, ending, status, &held);
    }
}

fn close(run: &Slot, ending: u32, status: c_int, held: &Held) {
    let header = run.header();
    if field!(header, ending).get() != ending::UNFINISHED {
        // It crashed, and something caught the signal.
        run.log_failure();
    } else {
        field!(header, ending).set(ending);
        field!(header, status).set(status);
        if status != 0 {
            run.log_failure();
        } else if let Some(weight) = sample::draw(held) {
            run.log_sample(weight);
        }
    }
    run.close(held);
}

/// Brings the open runs up to date, as they must be before a module goes and after one comes.
pub fn harvest(held: &Held) {
    if any_open() {
        drain(held);
    }
}

/// The runs that were open in a parent are not its child's.
pub fn forget(held: &Held) {
    open_runs().for_each(|run| run.release(held));
    sample::forget(held);
    log::forget();
}

fn drain(held: &Held) {
    open_runs().for_each(|run| run.cover_dump(held));
    let has_takers = any_open();
    each_count(&mut |count, counter| {
        if !has_takers {
            return counter.store(0, Relaxed);
        }
        // The runs get it before it is cleared, since a crashing thread reads without the lock.
        open_runs().for_each(|run| run.add(count));
        let value = counter.swap(0, Relaxed);
        if value != count.value {
            open_runs().for_each(|run| run.add(Count { value, ..count }));
        }
    });
}
