//! Hears of sanitizers' reports, through the interfaces of whichever the program has.
//!
//! Their death callback is a last resort: it also fires for leaks, and libFuzzer replaces it.

use core::ffi::{c_char, c_int, c_uint};

use culprit_format::dump::{Header, MAX_HISTORY_FRAMES, Stack, ending};

use crate::arch::symbols::weak_address;
use crate::endings::failure::{self, Failure, Fate, Source};
use crate::os::memory::{Shared, c_text, field};

type Text = *const c_char;

/// A sanitizer's function, if the program has it.
macro_rules! function {
    ($name:literal as $signature:ty) => {{
        let address = weak_address!($name);
        // SAFETY: the signature is that of the sanitizer's header, and 0 is `None`.
        unsafe { core::mem::transmute::<usize, Option<$signature>>(address) }
    }};
}

pub fn watch() {
    type Register = extern "C" fn(extern "C" fn(Text));
    if let Some(register) = function!("__asan_set_error_report_callback" as Register) {
        register(on_memory_error);
    }
    if weak_address!("__msan_init") != 0
        && let Some(register) =
            function!("__sanitizer_set_death_callback" as extern "C" fn(extern "C" fn()))
    {
        register(on_uninitialized_value);
    }
}

/// MemorySanitizer is about to exit, after a report or a fault that is on record already.
extern "C" fn on_uninitialized_value() {
    if !failure::is_settled() {
        report(b"use-of-uninitialized-value", u64::MAX, 0, &|_| {});
    }
}

/// AddressSanitizer has printed a report, which is never about leaks.
extern "C" fn on_memory_error(_: Text) {
    let kind = function!("__asan_get_report_description" as extern "C" fn() -> Text);
    let address = function!("__asan_get_report_address" as extern "C" fn() -> u64);
    let caller = function!("__asan_get_report_pc" as extern "C" fn() -> u64);
    let (Some(kind), Some(address), Some(caller)) = (kind, address, caller) else { return };
    // SAFETY: the description lasts as long as the report.
    let kind = unsafe { c_text(kind()) };
    // It gives no address for some kinds of error.
    let address = Some(address()).filter(|&address| address != 0).unwrap_or(u64::MAX);
    report(kind, address, caller(), &|header| {
        history(function!("__asan_get_alloc_stack" as History), address, field!(header, allocated));
        history(function!("__asan_get_free_stack" as History), address, field!(header, freed));
    });
}

type History = unsafe extern "C" fn(u64, *mut u64, usize, *mut c_int) -> usize;

fn history(query: Option<History>, address: u64, stack: Shared<Stack<MAX_HISTORY_FRAMES>>) {
    if let Some(query) = query.filter(|_| address != u64::MAX) {
        let mut frames = [0; MAX_HISTORY_FRAMES];
        // SAFETY: the array is as long as is claimed. The addresses come less one already.
        unsafe { query(address, frames.as_mut_ptr(), frames.len(), &mut 0) };
        stack.set(frames);
    }
}

/// UndefinedBehaviorSanitizer is about to print a report, after which the program usually goes on.
pub extern "C" fn on_undefined_behaviour() {
    type Query = extern "C" fn(&mut Text, &mut Text, &mut Text, &mut c_uint, &mut c_uint, &mut u64);
    let Some(query) = function!("__ubsan_get_current_report_data" as Query) else { return };
    let [mut kind, mut message, mut file] = [core::ptr::null(); 3];
    query(&mut kind, &mut message, &mut file, &mut 0, &mut 0, &mut 0);
    // SAFETY: the kind is a static string.
    let kind = unsafe { c_text(kind) };
    let address = if kind == b"null-pointer-use" { 0 } else { u64::MAX };
    report(kind, address, 0, &|_| {});
}

fn report(kind: &[u8], address: u64, caller: u64, annotate: &dyn Fn(Shared<Header>)) {
    failure::record(&Failure {
        ending: ending::SANITIZER,
        status: 0,
        kind,
        address,
        source: Source::Report { caller },
        fate: Fate::Reported,
        annotate,
    });
}
