//! What traced runs showed, kept so that a report can use it without running anything.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::shelf::TRACES;
use crate::skipped::Skipped;
use crate::{Location, Result, RunId, Store};

/// What the trace of one failing run said of each line, and the chain behind its failure.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StoredTrace {
    pub run: RunId,
    /// The passing runs that it was compared with.
    pub compared: Vec<RunId>,
    pub files: Vec<TracedFile>,
    /// The names of each line's values. A reader skips those that it does not know.
    pub measures: Vec<String>,
    pub lines: Vec<TracedLine>,
    pub summary: String,
    pub steps: Vec<TracedStep>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TracedFile {
    /// As the steps spell it.
    pub name: String,
    pub absolute: PathBuf,
    pub checksum: Option<[u8; 16]>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TracedLine {
    /// An index into [`StoredTrace::files`].
    pub file: u32,
    pub number: u32,
    pub values: Vec<f32>,
}

/// A step of a chain, with the fields of `culprit why`'s JSON.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TracedStep {
    pub location: Location,
    pub visit: u64,
    pub text: String,
    pub value: Option<String>,
    pub deed: String,
    pub via: String,
    pub feeds: Vec<u32>,
    pub folded: u64,
}

impl Store {
    /// The latest of each run that has one, and warnings about those that cannot be read.
    pub fn traces(&self) -> Result<(Vec<StoredTrace>, Vec<String>)> {
        let (mut traces, mut skipped) = (Vec::new(), Skipped::default());
        for trace in TRACES.read_packed::<StoredTrace>(self.path(), &mut skipped)? {
            traces.retain(|earlier: &StoredTrace| earlier.run != trace.run);
            traces.push(trace);
        }
        Ok((traces, skipped.into_warnings()))
    }

    /// Replaces any earlier one of the same run.
    pub fn add_trace(&self, trace: &StoredTrace) -> Result<()> {
        TRACES.add_packed(self.path(), trace)
    }
}
