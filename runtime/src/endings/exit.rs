//! Endings that are not failures in themselves: exits and kills.

use core::ffi::{c_int, c_void};
use core::sync::atomic::{AtomicBool, Ordering::Relaxed};

use culprit_format::dump::ending;
use culprit_format::marks::marking;

use crate::endings::failure;
use crate::os::memory::field;
use crate::os::{sys, tools};
use crate::record::{dump, marks, module, runner, usage};

unsafe extern "C" {
    fn on_exit(handler: extern "C" fn(c_int, *mut c_void), argument: *mut c_void) -> c_int;
    /// glibc passes the handler the status too.
    fn __cxa_atexit(
        handler: extern "C" fn(*mut c_void, c_int),
        argument: *mut c_void,
        module: *mut c_void,
    ) -> c_int;
}

pub fn watch() {
    extern "C" fn exiting(status: c_int, _: *mut c_void) {
        if exited(status) {
            after_destructors();
        }
    }
    extern "C" fn exiting_by_the_abi(argument: *mut c_void, status: c_int) {
        exiting(status, argument);
    }
    let nothing = core::ptr::null_mut();
    // SAFETY: the owner is never unloaded.
    unsafe {
        // Many a program has an `on_exit` of its own, so it is used only where nothing else works.
        if tools::has_msan_or_tsan() {
            on_exit(exiting, nothing);
        } else {
            __cxa_atexit(exiting_by_the_abi, nothing, nothing);
        }
    }
}

/// `exit` calls both our handler and our destructor, in an order that depends on which module owns
/// the dump. The program may still crash between the two.
pub fn after_destructors() {
    static ONE_CAME: AtomicBool = AtomicBool::new(false);
    if ONE_CAME.swap(true, Relaxed) && dump::seems_of_this_process() {
        settle();
    }
}

/// `_exit` and its like.
pub extern "C" fn at_once(status: c_int) {
    if exited(status) {
        settle();
    }
}

pub fn killed(signal: c_int) {
    record(ending::KILLED, signal);
}

/// A runner doubts a run in which a process ended unseen, and `exec` is no cause for doubt. With no
/// runner, nobody learns how the other program ends, so the run stays unfinished.
pub fn set_executing(is_executing: bool) {
    if runner::control().is_some() {
        record(if is_executing { ending::EXIT } else { ending::UNFINISHED }, 0);
    }
}

fn exited(status: c_int) -> bool {
    let is_recorded = record(ending::EXIT, status & 0xff);
    if is_recorded && marks::any_open() && dump::is_of_this_process() {
        marks::finish(ending::EXIT, status & 0xff);
    }
    is_recorded
}

fn record(ending: u32, status: c_int) -> bool {
    let counts = dump::seems_of_this_process() && !failure::is_settled();
    if counts {
        field!(module::header(), status).set(status);
        field!(module::header(), ending).set(ending);
    }
    counts
}

/// Removes a dump that nobody needs: one that marked runs replace, or that the sample leaves out.
fn settle() {
    let header = module::header();
    let is_weighed = field!(header, weight).get() != 0;
    let is_kept = runner::control().is_some() || sys::is_confined();
    if is_kept || is_weighed || field!(header, ending).get() != ending::EXIT {
        return;
    }
    if field!(header, marking).get() != marking::NONE {
        if !marks::any_open() {
            discard();
        }
    } else if field!(header, status).get() == 0 {
        let is_drawn = |&weight: &u32| weight == 1 || sys::random()[0] as u32 & (weight - 1) == 0;
        match usage::passing_weight().filter(is_drawn) {
            Some(weight) => field!(header, weight).set(weight),
            None => discard(),
        }
    }
}

fn discard() {
    if dump::is_of_this_process() {
        dump::remove();
    }
}
