//! What is kept beside the runs: under which conditions they were judged, and notes on each.
//!
//! Both lie in files of their own, which a store need not have.

use std::collections::HashMap;
use std::ffi::OsString;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

use crate::{FailureRule, InvocationId, Run, RunId};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Note {
    /// The command's standard output, if the run passed and its output was read.
    pub printed: Option<Printed>,
    /// As a shell gives it.
    pub status: Option<i32>,
    /// Why the run was excluded or rejected, as a clause.
    pub reason: Option<String>,
    /// If its case was repeated without storing every run.
    pub tries: Option<Tries>,
}

/// Enough of some output to tell whether it has changed, and to show how it began.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Printed {
    pub length: u64,
    pub digest: u128,
    /// At most [`Printed::START_BYTES`].
    pub start: Vec<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tries {
    pub failed: u32,
    pub of: u32,
}

/// What bears on a verdict, besides the invocation and the case.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Conditions {
    pub rule: FailureRule,
    /// Those of the environment that are known to matter. `None` if one was not set.
    pub variables: Vec<(OsString, Option<OsString>)>,
}

/// Conditions hold for an invocation's runs from a time on, until later ones replace them.
#[derive(Serialize, Deserialize)]
pub(crate) struct Period {
    pub invocation: InvocationId,
    /// As [`Run::started`].
    pub since: u64,
    pub conditions: Conditions,
}

/// All of a store's notes and conditions.
pub struct Notes {
    pub(crate) notes: HashMap<RunId, Note>,
    /// Oldest first.
    pub(crate) periods: Vec<Period>,
    pub(crate) warnings: Vec<String>,
}

impl Printed {
    pub const START_BYTES: usize = 256;

    pub fn of(output: &[u8]) -> Self {
        let start = output[..output.len().min(Self::START_BYTES)].into();
        Self { length: output.len() as u64, digest: xxh3_128(output), start }
    }
}

impl Notes {
    pub fn of(&self, run: RunId) -> Option<&Note> {
        self.notes.get(&run)
    }

    /// `None` for a run that the runner did not start, or that is older than such records.
    pub fn conditions(&self, run: &Run) -> Option<&Conditions> {
        let invocation = run.replay.as_ref()?.invocation;
        let holds = |it: &&Period| it.invocation == invocation && it.since <= run.started;
        self.periods.iter().rfind(holds).map(|period| &period.conditions)
    }

    /// Whole sentences about files that could not be read.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}
