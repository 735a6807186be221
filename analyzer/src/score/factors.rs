//! The factors of the scores of predicates and lines.

use crate::factors::factors;

factors! {
    weighted
    /// What makes a predicate likely to be the cause.
    PredicateFactor {
        /// The share of the uncertainty about failure that it removes, beside the best one's.
        Separation = 2.4,
        /// The share of the failures in which it held.
        Recall = 1.4,
        /// The share of the runs in which it held that fail.
        Precision = 0.7,
        /// How much of its separation is left among the runs that reach its site.
        BeyondSite = 0.4,
        /// And among those that enter its function.
        BeyondFunction = 0.15,
        /// Its nearness in lines and frames to the crash.
        Nearness = 0.7,
        /// Whether its function is on the crash stack.
        OnStack = 0.3,
        /// How directly the crash depends on it.
        FeedsCrash = 0.1,
        /// How few predicates that separate as well held before it.
        Earliness = 0.2,
        /// It is a condition that the programmer wrote.
        Written = 0.6,
        /// It is the equal case of an ordering.
        Boundary = 1.0,
        /// It is about an argument or a call's result, which only pass a value on.
        Relayed = -0.7,
        /// The share of the failing inputs that forcing cured, with the work still done.
        Cured = 1.4,
        /// The share that failed just as before.
        Unmoved = -0.7,
        /// The share of the passing inputs that it changed.
        Harms = -0.7,
        /// Forcing showed it to be a cause.
        Cause = 1.5,
        /// The separation that a confirmed off-by-one lacks, since it may hold in every run.
        OffByOne = 3.2,
        /// Forcing showed it to be a gate or bystander.
        Dismissed = -0.7,
    }
}

factors! {
    /// What makes a line likely to be the one to fix. The weights are in [`super::model::Model`].
    LineFactor {
        /// The share of the failures that ran it.
        Recall,
        /// The same over the failures of every bug, unless it has what tells this bug apart.
        SharedByAll,
        /// Its place among the lines by Ochiai's measure of who ran them.
        Coverage,
        /// How well entering its function separates the runs.
        FunctionCoverage,
        /// The score of the best predicate on it, or on the lines from which it takes its operands.
        Predicate,
        /// How well its own condition, or what lets it run, separates the runs.
        Guard,
        /// The best predicate in its function; or, if more, its being an origin or having a cure.
        Implicated,
        /// The misused memory was freed here or, if it was not freed, allocated.
        Lifetime,
        /// It sizes an array on which the crash depends.
        ArraySize,
        /// It only shows the failure: it asserts, or uses a null that an earlier check would stop.
        Notices,
        /// How early it stands in the trace's reading order, unless it is only the way out.
        Chain,
        /// The share of the blame that the trace gives it, or a line near it.
        Blame,
        /// It only stores a constant or jumps, so that no predicate can speak for it.
        Silent,
        /// It returns, and so shows a mistake more often than it makes one.
        Returns,
        /// How much of what was rare in a wrong result's run is kept by a repair that cures any.
        Keeps,
        /// How surely a repair or an edit cures them, changes no passing run, and keeps what they did.
        Harmless,
        /// Its share of the harmless cures of all lines: one that has no rivals counts for more.
        Unrivalled,
        /// Forcing showed a predicate on it to be a cause. That bears only on the probability.
        Cause,
        /// That predicate is the equal case of an ordering.
        OffByOne,
        /// The odds that it is the fault for having changed.
        Changed,
        /// Its score by the failure alone, with no counts. A lone crash mixes it with the product.
        ByFailure,
        /// The same for every line: whether the bug is a crash that few of the user's cases show.
        LoneCrash,
        /// The same for every line: whether no run passes.
        Unopposed,
    }
}

/// The log of each factor of one thing.
pub fn evaluate<F: Copy>(factors: &[F], log: impl Fn(F) -> f64) -> Vec<f64> {
    factors.iter().copied().map(log).collect()
}

pub fn weighted_sum(weights: &[f64], logs: &[f64]) -> f64 {
    weights.iter().zip(logs).map(|(weight, log)| weight * log).sum()
}

/// The log of a share from 0 to 1, which falls no lower than that of about `floor`.
pub fn softened(share: f64, floor: f64) -> f64 {
    ((share + floor) / (1.0 + floor)).ln()
}
