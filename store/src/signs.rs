//! What tells a cure that could be the fix from one that only steers round the failure.
//!
//! The signs lie in files beside the verdicts, which a store need not have.

use serde::{Deserialize, Serialize};

use crate::{Change, RunId, StoredVerdict};

/// Shares lie between 0 and 1. Those about cured runs are means over the failures that were cured.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Signs {
    /// Of the outcomes that the failure had from the first changed evaluation on, the share that
    /// the cured run has too.
    pub kept: f32,
    /// The same, of all the failure's outcomes that are rare among passing runs.
    pub kept_rare: f32,
    /// Stored files have room for more, here and below.
    spare: [f32; 3],
    /// How like the nearest passing run the cured run is, in what is unusual about either.
    pub likeness: f32,
    also_spare: f32,
    /// How many passing runs reach the site, made-up ones included.
    pub reaching: u32,
    /// Of the witnesses, those that were made up for the trial.
    pub made_up: u32,
    /// Of the witnesses, those that no longer pass.
    pub broken: u32,
    /// Of the witnesses, those that left out much of their work, whatever they printed.
    pub diverted: u32,
    /// Of the cured runs, those that stopped what the failure went on with for long.
    pub cut_short: u32,
    /// The site is part of an assertion, or of a check that reports the failure.
    pub only_notices: bool,
    /// Set if changing every evaluation cured nothing, and changing one did. The other signs are
    /// then about that cure.
    pub single: Option<SingleCure>,
}

/// A cure by changing one evaluation of a site.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SingleCure {
    /// Which, from 1, among those that the change could alter in the first failure tried.
    pub evaluation: u64,
    pub evaluations: u64,
    /// The failures in which the like evaluation was changed, counting from the nearer end.
    pub failing_tried: u32,
    pub cured: u32,
    /// Of the cured, those that skipped the work.
    pub skipped_work: u32,
}

/// The signs that go with a verdict.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StoredSigns {
    question: Question,
    signs: Signs,
}

/// What a verdict answers. A run belongs to one build, so the runs name that too.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Question {
    predicate: u64,
    change: Option<Change>,
    failing_runs: Vec<RunId>,
}

impl StoredSigns {
    pub fn new(verdict: &StoredVerdict, signs: Signs) -> Self {
        Self { question: Question::of(verdict), signs }
    }

    pub(crate) fn into_entry(self) -> (Question, Signs) {
        (self.question, self.signs)
    }
}

impl Question {
    pub fn of(verdict: &StoredVerdict) -> Self {
        let mut failing_runs = verdict.failing_runs.clone();
        failing_runs.sort();
        Self { predicate: verdict.predicate.0, change: verdict.change(), failing_runs }
    }
}
