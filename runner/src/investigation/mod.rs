//! The whole method, from a failing case to a report: what to run, for how long, and what to warn of.
//!
//! ```no_run
//! use culprit_runner::Target;
//! use culprit_runner::investigation::{Investigation, Settings};
//! use culprit_store::Store;
//!
//! let store = Store::create("culprit.out")?;
//! let command = vec!["./prog".into(), "@@".into()];
//! let target = Target { command, inputs: vec!["crash.bin".into()], ..Target::default() };
//! let investigation = Investigation::new(&store, Settings::default(), &|event| eprintln!("{event:?}"));
//! let findings = investigation.diagnose(&target, &Default::default())?;
//! # Ok::<(), culprit_runner::investigation::Impasse>(())
//! ```

mod context;
mod denied;
mod diagnosis;
mod editing;
mod event;
mod first_look;
mod forcing;
mod gathering;
mod guess;
mod impasse;
mod neighbours;
mod patience;
mod retake;
mod search;
mod tracing;

use std::ffi::OsString;

use culprit_analyzer::Request;
use culprit_analyzer::report::Findings;
use culprit_format::sites::PredicateId;
use culprit_store::{Selection, Store};

use self::context::Context;
pub use self::context::Settings;
pub use self::event::{Event, Observer, Stage};
pub use self::impasse::{Impasse, Unreliable};
use crate::Target;
use crate::explore::Exploration;

/// One budget's work on a store. It prints nothing: its observer hears how it goes.
pub struct Investigation<'a> {
    context: Context<'a>,
}

impl<'a> Investigation<'a> {
    /// The budget counts from now.
    pub fn new(store: &'a Store, settings: Settings, observer: Observer<'a>) -> Self {
        Self { context: Context::new(store, settings, observer) }
    }

    /// Runs the target's cases, explores around them, ranks those runs alone and tests the ranking.
    pub fn diagnose(&self, target: &Target, request: &Request) -> Result<Findings, Impasse> {
        diagnosis::diagnose(&self.context, &self.apart_from_store(target), request)
    }

    /// Stores passing and failing neighbours of the target's cases or, with none, of stored ones.
    pub fn explore(&self, target: &Target) -> Result<Exploration, Impasse> {
        neighbours::explore(&self.context, &self.apart_from_store(target))
    }

    /// Forces the `named` predicates, or else the leading ones, and stores the verdicts. A `command`
    /// that is not empty replaces the stored one.
    pub fn confirm(
        &self,
        selection: &Selection,
        named: &[PredicateId],
        command: &[OsString],
        request: &Request,
    ) -> Result<Findings, Impasse> {
        forcing::confirm(&self.context, selection, named, command, request)
    }

    fn apart_from_store(&self, target: &Target) -> Target {
        Target { store: Some(self.context.store.path().into()), ..target.clone() }
    }
}
