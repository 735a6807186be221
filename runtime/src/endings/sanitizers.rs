//! Hears of sanitizers' reports.
//!
//! A sanitizer that is linked into this module shows us all that it prints. One elsewhere can only
//! be given a callback, which the program or libFuzzer may replace with its own.

use core::ffi::{c_char, c_int, c_void};

use culprit_format::dump::{MAX_FRAMES, MAX_HISTORY_FRAMES, Stack};

use crate::arch::symbols::{weak_address, weak_function};
use crate::endings::failure::{self, Source};
use crate::endings::{leaks, stack, undefined};
use crate::os::memory::{Shared, after, c_text, field};
use crate::os::tools;
use crate::record::module::Layout;

type Text = *const c_char;

pub fn watch() {
    let runtime = weak_address!("__sanitizer_set_death_callback");
    let holds_it = |ours: Layout| (ours.start..ours.end).contains(&runtime);
    if runtime != 0 && Layout::of_this_module().is_some_and(holds_it) {
        return;
    }
    undefined::expect_no_reports();
    type Register = extern "C" fn(extern "C" fn(Text));
    if let Some(register) = weak_function!("__asan_set_error_report_callback" as Register) {
        register(on_memory_error);
    }
    // libFuzzer saves the input in this callback, and may have registered it already.
    if weak_address!("__msan_init") != 0
        && !tools::has_fuzzer()
        && let Some(register) =
            weak_function!("__sanitizer_set_death_callback" as extern "C" fn(extern "C" fn()))
    {
        register(on_uninitialized_value);
    }
}

/// A sanitizer has printed part of a report, on the thread that it is about.
pub unsafe extern "C" fn on_print(printed: Text) {
    // SAFETY: sanitizers pass a C string.
    let text = unsafe { c_text(printed) };
    let says = |headline: &[u8]| after(text, headline).is_some();
    if says(b"ERROR: AddressSanitizer: ") {
        on_memory_error(printed);
    } else if says(b"MemorySanitizer: use-of-uninitialized-value") {
        report_uninitialized_value();
    } else if says(b"WARNING: ThreadSanitizer: ") {
        on_thread_error();
    } else {
        leaks::read(text);
    }
    if let Some(own) =
        weak_function!(hidden "__culprit_own__sanitizer_on_print" as extern "C" fn(Text))
    {
        own(printed);
    }
}

/// MemorySanitizer is about to exit, after a report or a fault that is on record already.
extern "C" fn on_uninitialized_value() {
    if !failure::is_settled() {
        report_uninitialized_value();
    }
}

fn report_uninitialized_value() {
    failure::report(b"use-of-uninitialized-value", u64::MAX, Source::Report { caller: 0 }, &|_| {});
}

/// AddressSanitizer is making a report, which is never about leaks.
extern "C" fn on_memory_error(_: Text) {
    let kind = weak_function!("__asan_get_report_description" as extern "C" fn() -> Text);
    let address = weak_function!("__asan_get_report_address" as extern "C" fn() -> u64);
    let caller = weak_function!("__asan_get_report_pc" as extern "C" fn() -> u64);
    let (Some(kind), Some(address), Some(caller)) = (kind, address, caller) else { return };
    // SAFETY: the description lasts as long as the report.
    let kind = unsafe { c_text(kind()) };
    // It gives no address for some kinds of error.
    let address = Some(address()).filter(|&address| address != 0).unwrap_or(u64::MAX);
    failure::report(kind, address, Source::Report { caller: caller() }, &|header| {
        history(
            weak_function!("__asan_get_alloc_stack" as History),
            address,
            field!(header, allocated),
        );
        history(weak_function!("__asan_get_free_stack" as History), address, field!(header, freed));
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

/// ThreadSanitizer holds its locks, which the unwinder would need, so the stack is the report's own.
fn on_thread_error() {
    type Report = *mut c_void;
    // Every `*mut u64` but a stack's is a result that we have no use for.
    type Spare = *mut u64;
    type Describe = extern "C" fn(
        Report,
        &mut Text,
        Spare,
        &mut c_int,
        &mut c_int,
        Spare,
        Spare,
        Spare,
        Spare,
        Spare,
        usize,
    );
    type Access = extern "C" fn(Report, usize, Spare, Spare, Spare, Spare, Spare, *mut u64, usize);
    type Other = extern "C" fn(Report, usize, *mut u64, usize);
    let current = weak_function!("__tsan_get_current_report" as extern "C" fn() -> Report);
    let describe = weak_function!("__tsan_get_report_data" as Describe);
    let access = weak_function!("__tsan_get_report_mop" as Access);
    let other = weak_function!("__tsan_get_report_stack" as Other);
    let (Some(current), Some(describe), Some(access), Some(other)) =
        (current, describe, access, other)
    else {
        return;
    };
    let report = current();
    if report.is_null() {
        return;
    }
    let (mut kind, mut stacks, mut accesses, mut unused) = (core::ptr::null(), 0, 0, 0u64);
    let spare = &raw mut unused;
    describe(
        report,
        &mut kind,
        spare,
        &mut stacks,
        &mut accesses,
        spare,
        spare,
        spare,
        spare,
        spare,
        1,
    );
    let mut frames = [0; MAX_FRAMES];
    if accesses > 0 {
        access(report, 0, spare, spare, spare, spare, spare, frames.as_mut_ptr(), MAX_FRAMES);
    } else if stacks > 0 {
        other(report, 0, frames.as_mut_ptr(), MAX_FRAMES);
    }
    // SAFETY: the description is a static string.
    failure::report(unsafe { c_text(kind) }, u64::MAX, Source::Annotated, &|header| {
        field!(header, stack).set(stack::without_repeats(frames.iter().copied()));
    });
}
