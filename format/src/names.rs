//! The symbols, sections, variables and files by which the parts find each other.

/// Read-only section with one [`crate::table`] entry per translation unit.
pub const SITES_SECTION: &str = "culprit_sites";
/// Writable section with every unit's counters. The runtime maps the dump over it.
pub const COUNTERS_SECTION: &str = "culprit_counters";
/// Page-aligned section that follows the counters, so that their last page holds nothing else.
/// Every object declares both, in this order, which makes the layout independent of link order.
pub const HEADER_SECTION: &str = "culprit_counters_end";

/// The page in [`HEADER_SECTION`]: this module's view of the process's [`crate::dump::Header`].
/// Hidden, so that each module has its own. The version in the name keeps formats from mixing.
pub const HEADER_SYMBOL: &str = "__culprit_header_v1";
/// For objects compiled by release 0.1.0; [`crate::full`] has the symbols that the pass uses.
/// Where a probe jumps when its [`crate::counters::Cell`] is empty, with the cell's address in `r10`
/// and the place to resume in `r11`. It comes back with 1 in `r10` if the other edge is to be taken.
pub const NEW_OUTCOME_SYMBOL: &str = "__culprit_new_outcome";
/// Likewise for a value outside its [`crate::counters::Range`]. The value comes and goes in `r9`,
/// and changes only under forcing.
pub const NEW_UNSIGNED_SYMBOL: &str = "__culprit_new_unsigned";
pub const NEW_SIGNED_SYMBOL: &str = "__culprit_new_signed";
/// Optional C string, weak and hidden: the store to use when the environment names none.
pub const DEFAULT_STORE_SYMBOL: &str = "__culprit_default_store";

/// The store's folder, or `off`.
pub const STORE_VARIABLE: &str = "CULPRIT_STORE";
/// The path of the runner's [`crate::control::Control`] block.
pub const CONTROL_VARIABLE: &str = "CULPRIT_CONTROL";
/// How much programs may write to a store, as in `500M`.
pub const LIMIT_VARIABLE: &str = "CULPRIT_STORE_LIMIT";
/// When set, a program says on standard error where it records, or why it does not.
pub const EXPLAIN_VARIABLE: &str = "CULPRIT_EXPLAIN";
/// The share of a `light` build's functions that a run records.
pub const SAMPLE_VARIABLE: &str = "CULPRIT_SAMPLE";
/// `lines` has the pass drop the debug information that only it asked for.
pub const DEBUG_INFO_VARIABLE: &str = "CULPRIT_DEBUG_INFO";
/// `allow` says that a program's seccomp filters allow the runtime's system calls.
pub const SECCOMP_VARIABLE: &str = "CULPRIT_SECCOMP";

/// The store when nothing names another.
pub const DEFAULT_STORE: &str = "culprit.out";
/// In a store: `RUN_ID.dump`, one per process, and `RUN_ID.marks` if the process marks runs.
pub const DUMPS_FOLDER: &str = "dumps";
/// In a store: `MODULE_ID.sites` and, once a module has crashed, `MODULE_ID.elf`.
pub const MODULES_FOLDER: &str = "modules";
/// In a store: the programs' running total of what they wrote. They count again if it is removed.
pub const USAGE_FILE: &str = "usage";
