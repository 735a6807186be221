//! Ranks the predicates of stored runs and names the lines to read.
//!
//! Open a store, take a snapshot and call [`analyze`]:
//!
//! ```no_run
//! use culprit_analyzer::{Options, analyze};
//! use culprit_store::{Selection, Store};
//!
//! let snapshot = Store::open("culprit.out")?.snapshot(&Selection::default())?;
//! for suspect in analyze(&snapshot, &Options::default())?.lines {
//!     println!("{}:{}: {}", suspect.location.file, suspect.location.line, suspect.reason);
//! }
//! # Ok::<(), culprit_store::Error>(())
//! ```
//!
//! The folders follow the data, and each imports only those before it:
//!
//! 1. `program` pools the site tables into one catalog and one dependence graph.
//! 2. `runs` picks the failures to study and counts every predicate. This is the costly part.
//! 3. `bugs` splits the failures by what explains them.
//! 4. `trace` replays one run, and says what its failure depends on.
//! 5. `score` orders each bug's predicates and source lines.
//! 6. `plan` says what to trace and force next.
//! 7. `report` makes the [`report::Findings`].
//!
//! A [`Study`] puts them together.
//!
//! The analyzer starts no process. All it ever writes is a copy of an input that a report names
//! and that has no file of its own.

#![forbid(unsafe_code)]

mod bugs;
mod factors;
mod plan;
mod program;
pub mod report;
mod runs;
mod score;
mod study;
pub mod trace;

pub use bugs::falloff::Falloff;
pub use culprit_store::{Error, Result};
pub use factors::{FactorRow, FactorTable};
pub use plan::choice::{Agenda, Wanted};
pub use plan::edits::EditSite;
pub use plan::experiment::{Experiment, Plan};
pub use plan::traces::TracePlan;
pub use program::changes::{Change, ChangedLines, Hunk};
pub use program::test_code::TestCode;
pub use runs::signature::{Signature, describe_failure};
pub use score::factor_table::explain;
pub use score::metric::Metric;
pub use score::model::Model;
pub use score::options::{Options, Request};
pub use study::{Study, analyze, find, plan_experiments};
