//! LeakSanitizer's reports, which it offers only as text.
//!
//! AddressSanitizer looks for leaks unasked, and a program that leaks in every run would have no
//! passing run. So a leak fails a run only if the user asked. A runner decides that for itself.

use core::sync::atomic::{AtomicBool, Ordering::Relaxed};

use culprit_format::dump::MAX_HISTORY_FRAMES;

use crate::endings::failure::{self, Source};
use crate::endings::stack;
use crate::os::memory::{after, field};
use crate::os::{sys, tools};
use crate::record::runner;

/// Between a report's headline and its first stack, which is that of the largest leak.
static AWAITS_STACK: AtomicBool = AtomicBool::new(false);

/// Takes the next piece of what the sanitizer prints.
pub fn read(text: &[u8]) {
    if after(text, b"ERROR: LeakSanitizer: detected memory leaks").is_some() {
        AWAITS_STACK.store(is_asked_for() && !failure::is_settled(), Relaxed);
    } else if after(text, b"#0 ").is_some() && AWAITS_STACK.swap(false, Relaxed) {
        let frames = stack::without_repeats(text.split(|&byte| byte == b'\n').filter_map(address));
        failure::report(b"memory-leak", u64::MAX, Source::Annotated, &|header| {
            field!(header, stack).set(frames);
            if let Some(first) = frames.first_chunk::<MAX_HISTORY_FRAMES>() {
                field!(header, allocated).set(*first);
            }
        });
    }
}

fn is_asked_for() -> bool {
    let asks =
        |variable| sys::variable(variable).and_then(|it| after(it, b"detect_leaks=")).is_some();
    // Had the options turned the search off, there would be no report.
    let is_asked = asks("ASAN_OPTIONS") || asks("LSAN_OPTIONS");
    runner::control().is_none() && (is_asked || !tools::has_asan() || tools::has_fuzzer())
}

/// Of a line such as `#1 0x55d0c3a1 in main`.
fn address(line: &[u8]) -> Option<u64> {
    let digits = after(line, b" 0x")?.iter().map_while(|&digit| char::from(digit).to_digit(16));
    Some(digits.fold(0, |number, digit| number << 4 | u64::from(digit)))
}
