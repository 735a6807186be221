//! The rule for gates that needs more than one experiment.
//!
//! A condition that holds in no passing run may be the fault, or may only choose the path to it.
//! Its own trial cannot tell, since nothing speaks against it. It is a gate if a later condition is
//! a cause that witnesses vouch for: that cure keeps more of the run as it was.

use culprit_store::{Finding, RunId, StoredVerdict};

/// The causes that have been found so far.
#[derive(Default)]
pub struct Causes {
    found: Vec<Cause>,
}

struct Cause {
    verdict: StoredVerdict,
    /// For each failure that it cured, when it first changed something.
    onsets: Vec<(RunId, u64)>,
}

impl Causes {
    pub fn note(&mut self, verdict: &StoredVerdict, onsets: Vec<(RunId, u64)>) {
        if verdict.finding == Finding::Cause {
            self.found.push(Cause { verdict: verdict.clone(), onsets });
        }
    }

    /// Takes out those that have turned out to be gates, with their new verdicts.
    pub fn take_gates(&mut self) -> Vec<StoredVerdict> {
        let (vouched, mut unvouched): (Vec<_>, Vec<_>) =
            self.found.drain(..).partition(|cause| cause.verdict.trial.passing_tried > 0);
        let gates = unvouched.extract_if(.., |it| vouched.iter().any(|later| later.follows(it)));
        let gates =
            gates.map(|it| StoredVerdict { finding: Finding::Gate, ..it.verdict }).collect();
        self.found.extend(vouched.into_iter().chain(unvouched));
        gates
    }
}

impl Cause {
    /// Whether it cures every failure that `earlier` does, and later in the run.
    fn follows(&self, earlier: &Self) -> bool {
        let is_later = |&(run, onset): &(RunId, u64)| {
            self.onsets.iter().any(|&(own, time)| own == run && time > onset)
        };
        earlier.onsets.iter().all(is_later)
    }
}
