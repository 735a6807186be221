//! Asking CTest for its tests and its verdicts.
//!
//! Each test is run by `ctest` itself, so that every property that bears on its verdict counts.

mod direct;
mod launch;
mod listing;
mod plan;
mod report;
mod selection;

pub use self::direct::{Direct, direct_commands};
pub use self::launch::launches;
pub use self::plan::Plan;
pub use self::report::{Report, did_not_run};
pub use self::selection::Selection;
