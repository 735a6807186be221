//! Which of the tools a program was linked with.

use std::fs::File;
use std::path::Path;

use culprit_store::Crash;
use object::{Object, ObjectSection, ObjectSymbol, ReadCache};

use crate::program::Program;

/// A message that libFuzzer has, and that stripping leaves.
const LIBFUZZER_MESSAGE: &[u8] = b"SUMMARY: libFuzzer: deadly signal";

/// Parts of the names of the errors that only AddressSanitizer finds.
const ADDRESS_ERRORS: [&str; 11] = [
    "buffer-overflow",
    "buffer-underflow",
    "container-overflow",
    "intra-object-overflow",
    "use-after-",
    "double-free",
    "bad-free",
    "alloc-dealloc-mismatch",
    "-param-overlap",
    "negative-size-param",
    "unknown-crash",
];

/// A script has none.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tools {
    pub any_sanitizer: bool,
    /// AddressSanitizer includes it.
    pub leak_sanitizer: bool,
    pub address_sanitizer: bool,
    pub thread_sanitizer: bool,
    pub memory_sanitizer: bool,
    pub libfuzzer: bool,
    /// Whether it has options or suppressions built in, as by `__asan_default_options`.
    pub own_settings: bool,
}

impl Tools {
    pub fn of(program: &Path) -> Self {
        let mut tools = Self::default();
        let Ok(cache) = File::open(program).map(ReadCache::new) else { return tools };
        let Ok(file) = object::File::parse(&cache) else { return tools };
        // Our runtime's references are weak, and so are the sanitizers' own empty settings.
        let symbols = file.dynamic_symbols().filter(|symbol| !symbol.is_weak());
        for name in symbols.filter_map(|symbol| symbol.name().ok()?.strip_prefix("__")) {
            let Some(("asan" | "lsan" | "msan" | "tsan" | "ubsan", rest)) = name.split_once('_')
            else {
                continue;
            };
            // Our runtime defines the hooks, whether or not anything calls them.
            if rest.starts_with("on_") {
                continue;
            }
            tools.own_settings |= rest.starts_with("default_");
            tools.any_sanitizer |= !rest.starts_with("default_");
            tools.leak_sanitizer |= matches!(name, "asan_init" | "lsan_do_leak_check");
            tools.address_sanitizer |= name == "asan_init";
            tools.thread_sanitizer |= name == "tsan_init";
            tools.memory_sanitizer |= name == "msan_init";
        }
        // libFuzzer always comes with a sanitizer's runtime, for printing stacks.
        let constants = file.section_by_name(".rodata").filter(|_| tools.any_sanitizer);
        let constants = constants.and_then(|section| section.data().ok()).unwrap_or_default();
        tools.libfuzzer = memchr::memmem::find(constants, LIBFUZZER_MESSAGE).is_some();
        tools
    }

    /// Whether they include a sanitizer that makes reports of this kind.
    pub fn can_report(self, kind: &str) -> bool {
        match kind {
            Crash::LEAK => self.leak_sanitizer,
            "heap-use-after-free" => self.address_sanitizer || self.thread_sanitizer,
            "use-of-uninitialized-value" => self.memory_sanitizer,
            "data-race" | "lock-order-inversion" | "thread-leak" => self.thread_sanitizer,
            _ if ADDRESS_ERRORS.iter().any(|part| kind.contains(part)) => self.address_sanitizer,
            _ => self.any_sanitizer,
        }
    }
}

/// Whether a program is libFuzzer's, stripped or not.
pub(crate) fn is_harness(program: &Program) -> bool {
    program.is_libfuzzer() || Tools::of(&program.path).libfuzzer
}
