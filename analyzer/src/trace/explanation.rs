//! The answer to a question about one run.

use culprit_store::{Location, TracedStep};

use crate::program::source_version::SourceVersion;

/// The most steps that a chain shows.
pub const MAX_STEPS: usize = 25;
/// The most lines in a reading list.
pub const MAX_LINES: usize = 50;

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Explanation {
    /// What went wrong at the first step, as a clause.
    pub summary: String,
    /// From the failure backwards.
    pub steps: Vec<Step>,
    /// Best first.
    pub lines: Vec<Location>,
    /// The files that the steps and lines are in.
    pub files: Vec<SourceVersion>,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Step {
    pub location: Location,
    /// Which visit to its line, from 1.
    pub visit: u64,
    /// The expression, as C. Empty if it has no name.
    pub text: String,
    pub value: Option<String>,
    /// What happened, as a clause.
    pub deed: String,
    /// How it bears on the steps that it feeds.
    pub via: Via,
    /// Earlier entries of the chain.
    pub feeds: Vec<usize>,
    /// How many statements between it and those are not shown: copies, helpers and turns of a loop.
    pub folded: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Via {
    Value,
    Address,
    Condition,
    /// A write that did not happen.
    Skipped,
    Freed,
    /// The first step.
    Failure,
}

impl Via {
    pub fn name(self) -> &'static str {
        match self {
            Self::Value => "value",
            Self::Address => "address",
            Self::Condition => "condition",
            Self::Skipped => "skipped",
            Self::Freed => "freed",
            Self::Failure => "failure",
        }
    }
}

impl From<Step> for TracedStep {
    fn from(Step { location, visit, text, value, deed, via, feeds, folded }: Step) -> Self {
        let (via, feeds) = (via.name().into(), feeds.into_iter().map(|it| it as u32).collect());
        Self { location, visit, text, value, deed, via, feeds, folded }
    }
}

impl From<TracedStep> for Step {
    /// A kind of step that only a later version knows is read as a value.
    fn from(step: TracedStep) -> Self {
        let TracedStep { location, visit, text, value, deed, via, feeds, folded } = step;
        let others = [Via::Address, Via::Condition, Via::Skipped, Via::Freed, Via::Failure];
        let via = others.into_iter().find(|it| it.name() == via).unwrap_or(Via::Value);
        let feeds = feeds.into_iter().map(|it| it as usize).collect();
        Self { location, visit, text, value, deed, via, feeds, folded }
    }
}
