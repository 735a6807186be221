//! Which runs count as failing.

use crate::{Ending, Judgement, Run};

/// The endings that fail a run, besides crashes and rejected output.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FailureRule {
    pub exit: bool,
    pub timeout: bool,
    pub killed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Outcome {
    Passing,
    Failing,
    Excluded,
}

impl FailureRule {
    pub fn judge(self, run: &Run) -> Outcome {
        let failing_or = |fails, otherwise| if fails { Outcome::Failing } else { otherwise };
        match (run.judgement, run.ending) {
            (Some(Judgement::Absolved), _) => Outcome::Passing,
            (Some(Judgement::Skipped), _) => Outcome::Excluded,
            (Some(Judgement::Rejected), _) | (_, Ending::Signal(_) | Ending::Sanitizer) => {
                Outcome::Failing
            }
            (_, Ending::Exit(status)) => failing_or(self.exit && status != 0, Outcome::Passing),
            (_, Ending::Marked { failed }) => failing_or(failed, Outcome::Passing),
            (_, Ending::Timeout) => failing_or(self.timeout, Outcome::Excluded),
            (_, Ending::Killed(_)) => failing_or(self.killed, Outcome::Excluded),
            (_, Ending::Unfinished) => Outcome::Excluded,
        }
    }
}
