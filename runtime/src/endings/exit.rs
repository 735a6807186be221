//! Endings that are not failures in themselves: exits and kills.

use core::ffi::{c_int, c_void};
use core::sync::atomic::{AtomicBool, Ordering::Relaxed};

use culprit_format::dump::ending;
use culprit_format::marks::marking;

use crate::endings::failure;
use crate::os::memory::field;
use crate::os::sys;
use crate::record::{dump, marks, module, runner, usage};

unsafe extern "C" {
    fn on_exit(handler: extern "C" fn(c_int, *mut c_void), argument: *mut c_void) -> c_int;
}

pub fn watch() {
    extern "C" fn exiting(status: c_int, _: *mut c_void) {
        if exited(status) {
            after_destructors();
        }
    }
    // SAFETY: the owner is never unloaded.
    unsafe { on_exit(exiting, core::ptr::null_mut()) };
}

/// `exit` calls both our handler and our destructor, in an order that depends on which module owns
/// the dump. The program may still crash between the two.
pub fn after_destructors() {
    static ONE_CAME: AtomicBool = AtomicBool::new(false);
    if ONE_CAME.swap(true, Relaxed) && dump::is_of_this_process() {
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

fn exited(status: c_int) -> bool {
    let is_recorded = record(ending::EXIT, status & 0xff);
    if is_recorded {
        marks::finish(ending::EXIT, status & 0xff);
    }
    is_recorded
}

fn record(ending: u32, status: c_int) -> bool {
    let counts = dump::is_of_this_process() && !failure::is_settled();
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
    if runner::control().is_some() || is_weighed || field!(header, ending).get() != ending::EXIT {
        return;
    }
    if field!(header, marking).get() != marking::NONE {
        if !marks::any_open() {
            dump::remove();
        }
    } else if field!(header, status).get() == 0 {
        let is_drawn = |&weight: &u32| weight == 1 || sys::random()[0] as u32 & (weight - 1) == 0;
        match usage::passing_weight().filter(is_drawn) {
            Some(weight) => field!(header, weight).set(weight),
            None => dump::remove(),
        }
    }
}
