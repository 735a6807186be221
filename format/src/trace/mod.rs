//! An exact trace of one run.
//!
//! The pass gives each function a traced twin, and describes the twin's points in a [`table`]. A
//! twin appends a record to the [`log`] at each point. Who wrote what is worked out afterwards, so
//! the traced process keeps no shadow memory.

pub mod log;
#[cfg(feature = "sites")]
pub mod table;

/// The version of the log and of the table. Neither is ever stored.
pub const VERSION: u32 = 1;

/// Read-only section with one table for each translation unit.
pub const SECTION: &str = "culprit_trace";
/// The path of a log that the runner has prepared.
pub const LOG_VARIABLE: &str = "CULPRIT_TRACE";

/// A byte, hidden in each module. While it is not zero, a function's entry jumps to its twin.
pub const SWITCH_SYMBOL: &str = "__culprit_tracing";
/// `uint64_t *(point, a, b)` appends a record, and returns the address of its `b`.
pub const RECORD_SYMBOL: &str = "__culprit_trace";
/// `uint64_t (measure, a, b, limit)` takes a [`Measure`] for a record.
pub const MEASURE_SYMBOL: &str = "__culprit_trace_measure";

/// What a twin must know of a library call that has just returned, and cannot compute inline.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u64)]
pub enum Measure {
    /// The bytes of the string `a` with its terminator, at most `limit`. 0 for a null pointer.
    String,
    /// How many bytes a comparison of the strings `a` and `b` looks at, at most `limit`.
    StringComparison,
    /// Likewise where a zero ends nothing.
    MemoryComparison,
    /// The descriptor of the stream `a`. All ones for a null pointer.
    Descriptor,
    /// The [`fingerprint`] of the file that is open as the descriptor `a`.
    Fingerprint,
    /// The position of the stream `a`.
    StreamPosition,
    /// The pointer that is stored at `a`.
    Pointee,
    /// 1 if the function at `a` is the one with the place `b` in [`ALLOCATORS`], and otherwise 0.
    IsAllocator,
}

/// Libraries often call these through pointers, so that their users can replace them.
pub const ALLOCATORS: [&str; 5] = ["malloc", "calloc", "realloc", "free", "strdup"];

/// How much of a file its fingerprint covers.
pub const FINGERPRINT_BYTES: usize = 256;

/// Tells the input from the other files that a program opens, under whatever name.
pub fn fingerprint(size: u64, contents: &[u8]) -> u64 {
    let mix = |hash: u64, byte: &u8| (hash ^ u64::from(*byte)).wrapping_mul(0x100_0000_01b3);
    contents.iter().take(FINGERPRINT_BYTES).fold(size, mix)
}
