//! UndefinedBehaviorSanitizer's checks.
//!
//! It reports a place once, and only to the module that it is linked into. Instrumented code tells
//! us of every check that fails, but not whether the user has suppressed it. So a check fails a run
//! if its place has been reported, or if nothing can have been suppressed.

use core::ffi::{c_char, c_uint};
use core::ptr::null_mut;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize};

use crate::arch::symbols::weak_function;
use crate::endings::failure::{self, Source};
use crate::os::memory::{after, c_text};
use crate::os::sys;

type Text = *const c_char;

/// The start of the sanitizer's source location. Each check has its own.
#[repr(C)]
pub struct Place {
    file: Text,
    line: c_uint,
}

struct Reported {
    place: AtomicPtr<Place>,
    kind: AtomicPtr<c_char>,
}

/// A place that is reported after this many fails only the first run that reaches it.
const MAX_PLACES: usize = 4096;

static REPORTED: [Reported; MAX_PLACES] =
    [const { Reported { place: AtomicPtr::new(null_mut()), kind: AtomicPtr::new(null_mut()) } };
        MAX_PLACES];
static REPORTS: AtomicUsize = AtomicUsize::new(0);
/// The latest check to fail, which a report is presumably about.
static LATEST: AtomicPtr<Place> = AtomicPtr::new(null_mut());
static TRUSTS_CHECKS: AtomicBool = AtomicBool::new(false);

/// The sanitizer is in another module, or is the minimal one.
pub fn expect_no_reports() {
    let defaults = weak_function!("__ubsan_default_options" as extern "C" fn() -> Text);
    // SAFETY: the options are a static string.
    let built_in = defaults.map(|options| unsafe { c_text(options()) });
    let may_suppress = |options: &[u8]| {
        let words: [&[u8]; 3] = [b"suppressions", b"silence_", b"include"];
        words.iter().any(|word| after(options, word).is_some())
    };
    let options = [built_in, sys::variable("UBSAN_OPTIONS")];
    TRUSTS_CHECKS.store(!options.into_iter().flatten().any(may_suppress), Relaxed);
}

/// # Safety
/// The arguments must be those of [`culprit_format::notice::CHECK_FAILED`].
pub unsafe fn on_failed_check(place: *mut Place, check: Text) {
    LATEST.store(place, Relaxed);
    if failure::has_report() {
        return;
    }
    let mut reported = REPORTED.iter().take(REPORTS.load(Relaxed));
    let earlier = reported.find(|it| !place.is_null() && it.place.load(Acquire) == place);
    let kind = earlier.map(|it| it.kind.load(Relaxed).cast_const());
    if let Some(kind) = kind.or(TRUSTS_CHECKS.load(Relaxed).then_some(check)) {
        // SAFETY: both kinds are static strings.
        report(unsafe { c_text(kind) });
    }
}

/// The sanitizer is about to print a report, after which the program usually goes on.
pub extern "C" fn on_report() {
    type Query = extern "C" fn(&mut Text, &mut Text, &mut Text, &mut c_uint, &mut c_uint, &mut u64);
    if let Some(query) = weak_function!("__ubsan_get_current_report_data" as Query) {
        let ([mut kind, mut message, mut file], mut line) = ([core::ptr::null(); 3], 0);
        query(&mut kind, &mut message, &mut file, &mut line, &mut 0, &mut 0);
        remember(kind, line);
        // SAFETY: the kind is a static string.
        report(unsafe { c_text(kind) });
    }
    if let Some(own) = weak_function!(hidden "__culprit_own__ubsan_on_report" as extern "C" fn()) {
        own();
    }
}

fn remember(kind: Text, line: c_uint) {
    let place = LATEST.swap(null_mut(), Relaxed);
    // Its library may have been unloaded since. The report may be of code that has no probes.
    let is_readable = !place.is_null() && sys::is_readable(place as usize);
    // SAFETY: the place is a check's, and is still mapped.
    if is_readable && unsafe { (*place).line } == line {
        let Some(entry) = REPORTED.get(REPORTS.fetch_add(1, Relaxed)) else { return };
        entry.kind.store(kind.cast_mut(), Relaxed);
        entry.place.store(place, Release);
    }
}

fn report(kind: &[u8]) {
    let address = if kind == b"null-pointer-use" { 0 } else { u64::MAX };
    failure::report(kind, address, Source::Report { caller: 0 }, &|_| {});
}
