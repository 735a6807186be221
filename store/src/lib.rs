//! Reads and writes Culprit's stores of runs.
//!
//! To read, take a [`Snapshot`] of a [`Store`] and go through its [`Part`]s, on as many threads as
//! you like: each gives its runs as a [`Batch`] or [`Sheet`] of columns, or one by one as [`Record`]s.
//! To write, turn dumps into records with [`Modules`], and give them to a [`Writer`].
//!
//! ```no_run
//! use culprit_store::{Selection, Store};
//!
//! let snapshot = Store::open("culprit.out")?.snapshot(&Selection::default())?;
//! for run in snapshot.runs()? {
//!     println!("{}: {}", run.name, snapshot.rule().judge(&run).name());
//! }
//! # Ok::<(), culprit_store::Error>(())
//! ```

#![forbid(unsafe_code)]

mod batch;
mod bits;
mod builder;
mod catalogue;
mod dump;
mod edits;
mod error;
mod files;
mod habit;
mod ids;
mod inputs;
mod inventory;
mod journal;
mod launch;
mod leaks;
mod loose;
mod macros;
mod marked;
mod merge;
mod module;
mod notes;
mod pack;
mod part;
mod record;
mod rule;
mod run;
mod sampling;
mod sheet;
mod shelf;
mod signs;
mod site_index;
mod skipped;
mod snapshot;
mod spelling;
mod store;
mod test_rules;
mod traces;
mod verdict;
mod versions;
mod wire;
mod writer;

pub use batch::{Batch, OutcomeColumn, UnitColumns, ValueColumn};
pub use bits::{Bits, members};
pub use dump::NULL_PAGE_BYTES;
pub use edits::{EditCure, EditKind, StoredEdits};
pub use error::{Error, Result};
pub use ids::{InvocationId, ModuleId, RunId, UnitId};
pub use launch::Launch;
pub use leaks::{LEAKS_VARIABLE, seeks_leaks};
pub use loose::Loose;
pub use merge::Merged;
pub use module::Modules;
pub use notes::{Conditions, Note, Notes, Printed, Tries};
pub use part::Part;
pub use record::{Extremes, Observations, Record, Times};
pub use rule::{FailureRule, Outcome};
pub use run::{
    Case, Crash, Ending, Frame, Input, Invocation, Judgement, Location, Origin, Replay, Run,
    signal_name,
};
pub use sampling::SamplingRate;
pub use sheet::{BitmapId, Sheet, SheetUnit};
pub use signs::{Signs, SingleCure, StoredSigns};
pub use site_index::{IndexedSite, Sighting, SiteIndex};
pub use snapshot::{Selection, Snapshot};
pub use spelling::{absolute_path, normalised, respelt};
pub use store::Store;
pub use test_rules::TestRules;
pub use traces::{StoredTrace, TracedFile, TracedLine, TracedStep};
pub use verdict::{Change, Finding, StoredVerdict, Trial};
pub use writer::Writer;

const UNPOISONED: &str = "no thread panics while it holds a lock";
