//! What edits of the source, compiled into a copy of the program, did to a bug's failures.

use serde::{Deserialize, Serialize};

use crate::shelf::EDITS;
use crate::skipped::Skipped;
use crate::{Result, RunId, Store, TracedFile, Trial};

/// All the edits that were tried on one bug at one time.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StoredEdits {
    pub failing_runs: Vec<RunId>,
    pub cures: Vec<EditCure>,
}

/// An edit that cured at least one failure.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EditCure {
    pub file: TracedFile,
    pub line: u32,
    pub kind: EditKind,
    /// The statement as it is, and as a programmer would write it with the edit.
    pub before: String,
    pub after: String,
    /// Its passing inputs are only those that the edit altered.
    pub trial: Trial,
    /// How many more passing inputs came by, and were left alone.
    pub spared: u32,
    /// Of those that it altered, the ones that then ran other edited lines, whatever they printed.
    pub diverted: u32,
    /// Of the edited lines that the first failure ran, the share that it still runs when cured.
    pub kept: f32,
    /// How many times that failure came to an edited line before this edit first applied.
    pub onset: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub enum EditKind {
    /// Tests a result that was ignored.
    ResultCheck,
    /// Tests a pointer, or a divisor.
    NullGuard,
    RangeGuard,
    /// Repeats a test that the function makes elsewhere.
    BorrowedGuard,
    /// Clears what was released.
    Reset,
    /// Repeats a statement that the function has elsewhere.
    BorrowedStatement,
    Jump,
    Skip,
    OtherVariable,
    Constant,
    /// Computes with a wider integer, or a float.
    Widening,
}

impl Store {
    /// Oldest first, and warnings about those that cannot be read.
    pub fn edits(&self) -> Result<(Vec<StoredEdits>, Vec<String>)> {
        let mut skipped = Skipped::default();
        let edits = EDITS.read_packed(self.path(), &mut skipped)?;
        Ok((edits, skipped.into_warnings()))
    }

    pub fn add_edits(&self, edits: &StoredEdits) -> Result<()> {
        EDITS.add_packed(self.path(), edits)
    }
}
