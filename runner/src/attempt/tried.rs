//! What a change did to the cases that it was tried on.

use serde::Serialize;

#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Tried {
    pub file: String,
    pub line: u32,
    /// The one visit at which the change applied.
    pub visit: Option<u64>,
    pub change: String,
    /// The code as it is, and with the change as a programmer would write it.
    pub before: String,
    pub after: String,
    pub failing: Vec<TriedCase>,
    /// Only those that the change altered something in.
    pub passing: Vec<TriedCase>,
    /// How many more passing cases were run, and went just as before.
    pub passing_untouched: usize,
    /// The functions that every cured case ran until it failed, and now does not run.
    pub bypassed: Vec<String>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct TriedCase {
    pub name: String,
    /// Whether Culprit made the input up.
    pub made_up: bool,
    pub effect: Effect,
    /// How it fails now, or how its output differs, as a clause.
    pub detail: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Effect {
    /// A failing case passes.
    Cured,
    /// It fails as before, though the change applied.
    StillFails,
    FailsOtherwise,
    /// It fails as before, and the change never applied.
    Untouched,
    /// A passing case ends and prints as before.
    Same,
    /// It passes, with another output or status.
    Changed,
    /// It no longer passes.
    Broken,
}

impl Tried {
    pub fn count(&self, effect: Effect) -> usize {
        self.failing.iter().chain(&self.passing).filter(|case| case.effect == effect).count()
    }
}
