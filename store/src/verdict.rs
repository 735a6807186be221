//! What forcing experiments found.

use std::collections::HashMap;

use culprit_format::sites::PredicateId;
use serde::{Deserialize, Serialize};

use crate::{ModuleId, RunId};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StoredVerdict {
    /// The modules that were forced.
    pub build: Vec<ModuleId>,
    #[serde(with = "StoredPredicateId")]
    pub predicate: PredicateId,
    /// The failures that it was tried on.
    pub failing_runs: Vec<RunId>,
    /// For a value predicate, as a key.
    pub threshold: Option<u64>,
    pub finding: Finding,
    pub trial: Trial,
}

/// How the inputs behaved when a predicate was forced false, or its site repaired.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trial {
    pub failing_tried: u32,
    /// The failure went away and nothing else went wrong.
    pub cured: u32,
    /// They failed exactly as before. The rest of the uncured failed in another way, or hung.
    pub unchanged: u32,
    /// Of the cured, those that skipped the work.
    pub skipped_work: u32,
    pub passing_tried: u32,
    pub passing_changed: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Finding {
    Cause,
    Gate,
    Bystander,
    /// Why, as a clause.
    Untested(String),
    /// The site was changed as a fix might change it. This says nothing of the predicate's verdict.
    Repair(Change),
}

/// A small change to what a site computes, in every evaluation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Change {
    /// The condition takes its other edge whenever the predicate holds.
    Falsify,
    /// The condition is negated, or an ordering reversed.
    Invert,
    Increment,
    Decrement,
    Double,
    Halve,
}

impl StoredVerdict {
    /// The change that was tried, if this is about a repair.
    pub fn change(&self) -> Option<Change> {
        match self.finding {
            Finding::Repair(change) => Some(change),
            _ => None,
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "PredicateId")]
struct StoredPredicateId(u64);

/// Of verdicts in the order given, drops each that a later one on the same question replaces.
pub(crate) fn latest(verdicts: Vec<StoredVerdict>) -> Vec<StoredVerdict> {
    fn sorted<T: Ord + Clone>(items: &[T]) -> Vec<T> {
        let mut items = items.to_vec();
        items.sort();
        items
    }
    let question = |it: &StoredVerdict| {
        (sorted(&it.build), it.predicate, it.change(), sorted(&it.failing_runs))
    };
    let last: HashMap<_, _> = verdicts.iter().map(question).zip(0..).collect();
    let standing = (0..).zip(verdicts).filter(|(index, it)| last[&question(it)] == *index);
    standing.map(|(_, verdict)| verdict).collect()
}
