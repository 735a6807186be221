//! Which sanitizers and fuzzers the program is linked with.

use crate::arch::symbols::weak_address;

pub fn has_sanitizer() -> bool {
    weak_address!("__sanitizer_set_death_callback") != 0
}

pub fn has_asan() -> bool {
    weak_address!("__asan_set_error_report_callback") != 0
}

/// libFuzzer's handlers report a fault and exit with a status of their own.
pub fn has_fuzzer() -> bool {
    weak_address!("LLVMFuzzerRunDriver") != 0
}

/// These two call exit handlers through their own, which pass the status on only for `on_exit`.
pub fn has_msan_or_tsan() -> bool {
    weak_address!("__msan_init") != 0 || weak_address!("__tsan_init") != 0
}
