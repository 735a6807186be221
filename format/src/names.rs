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
/// `extern "C" fn(*mut Cell) -> u32`: the slow path of an outcome whose `last` is 0.
/// Returns 1 if the runner wants the other edge taken, else 0.
pub const OUTCOME_SYMBOL: &str = "__culprit_outcome";
/// `extern "C" fn(*mut Range, key: u64) -> u64`: the slow path of a key outside its range.
/// Returns the key to go on with, which differs only under forcing.
pub const VALUE_SYMBOL: &str = "__culprit_value";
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

/// The store when nothing names another.
pub const DEFAULT_STORE: &str = "culprit.out";
/// In a store: `RUN_ID.dump`, one per process, and `RUN_ID.marks` if the process marks runs.
pub const DUMPS_FOLDER: &str = "dumps";
/// In a store: `MODULE_ID.sites` and, once a module has crashed, `MODULE_ID.elf`.
pub const MODULES_FOLDER: &str = "modules";
/// In a store: the programs' running total of what they wrote. They count again if it is removed.
pub const USAGE_FILE: &str = "usage";
