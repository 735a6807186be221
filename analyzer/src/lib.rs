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
//! The phases, each reading the results of those before it:
//!
//! 1. `catalog` and `graph` pool the site tables; `census` picks the failures to study.
//! 2. `tally` counts every predicate over all runs. This is the costly part.
//! 3. `bugs` splits the failures by what explains them.
//! 4. For each bug, `suspects` scores the predicates and `lines` the source lines, by `factors`.
//! 5. `table`, `story` and `reading` make the [`report::Report`].
//!
//! The analyzer starts no process. All it ever writes is a copy of an input that a report names
//! and that has no file of its own.

#![forbid(unsafe_code)]

mod analysis;
mod bugs;
mod catalog;
mod census;
mod diagnosis;
mod evidence;
mod experiment;
mod factors;
mod gauge;
mod graph;
mod lines;
mod metric;
mod origins;
mod reading;
mod repairs;
pub mod report;
mod reproduction;
mod scene;
mod slice;
mod statistics;
mod story;
mod study;
mod suspects;
mod table;
mod tally;
mod timeline;
mod verdicts;
mod warnings;

pub use analysis::{FactorRow, FactorTable, Options, Wanted, analyze, explain, plan_experiments};
pub use census::{Signature, describe_failure};
pub use culprit_store::{Error, Result};
pub use experiment::{Experiment, Plan};
pub use metric::{Falloff, Metric};
