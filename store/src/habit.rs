//! Notices a program that leaks whatever it is given, which would bury its other failures.
//!
//! Such a leak sets no run apart. The runs that did nothing worse are then what the failures are
//! compared with, so a snapshot presents them as passing.

use crate::{Ending, FailureRule, LEAKS_VARIABLE, Origin, Outcome, Run, seeks_leaks};

/// How many runs must leak for each that does not. A few end before the program allocates.
const LEAKS_PER_CLEAN_RUN: usize = 9;

/// What a run says on the question.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Showing {
    Leak,
    OtherFailure,
    Clean,
    Nothing,
}

impl Showing {
    pub fn of(run: &Run, outcome: Outcome) -> Self {
        let was_checked = run.origin != Origin::Explored
            || run.replay.as_ref().is_some_and(|replay| seeks_leaks(&replay.case.env));
        match outcome {
            Outcome::Failing if run.leaked() => Self::Leak,
            Outcome::Failing => Self::OtherFailure,
            Outcome::Passing if was_checked => Self::Clean,
            _ => Self::Nothing,
        }
    }
}

/// If the leaks are to be excused, the warning that says so.
pub fn warning(showings: impl Iterator<Item = Showing> + Clone) -> Option<String> {
    let count = |wanted| showings.clone().filter(|showing| *showing == wanted).count();
    let [leaks, clean, others] = [Showing::Leak, Showing::Clean, Showing::OtherFailure].map(count);
    (others > 0 && leaks > 0 && leaks >= LEAKS_PER_CLEAN_RUN * clean).then(|| {
        format!(
            "{leaks} of the {} runs with no other failure leak memory. They count as passing \
             here, so that the other failures stand out; `culprit runs` shows where they leak.",
            leaks + clean
        )
    })
}

/// Makes a run that failed by leaking one that passed, and whose replays will.
pub fn excuse(run: &mut Run) {
    if run.leaked() && FailureRule::default().judge(run) == Outcome::Failing {
        (run.ending, run.judgement, run.crash) = (Ending::Exit(0), None, None);
        if let Some(replay) = &mut run.replay {
            replay.case.env.retain(|(name, _)| name != LEAKS_VARIABLE);
        }
    }
}
