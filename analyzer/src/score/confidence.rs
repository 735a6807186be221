//! How far the best predicate of a bug can be believed.

use crate::bugs::facts::BugFacts;
use crate::runs::verdict::Verdict;
use crate::score::predicates::ScoredPredicate;

/// The chance, after allowing for every split that was searched, below which there is a finding.
const FINDING: f64 = 0.01;
/// And below which it can be called strong.
const STRONG: f64 = 1e-4;
/// A strong finding also removes this share of the uncertainty, unless forcing has confirmed it.
const STRONG_SEPARATION: f64 = 0.5;
const STRONG_FAILURES: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Confidence {
    /// No predicate separates the runs better than chance would: there is no finding.
    None,
    Weak,
    Strong,
}

pub fn confidence(
    facts: &BugFacts,
    predicates: &[ScoredPredicate],
    log_choices: f64,
) -> Confidence {
    let Some(first) = predicates.first() else { return Confidence::None };
    let separators = predicates.iter().map(|scored| scored.measure);
    let best =
        separators.max_by(|a, b| a.information.total_cmp(&b.information)).unwrap_or(first.measure);
    let chance = (facts.counted.log_chance(best.holds, facts.cohort) + log_choices).exp();
    let confirmed =
        matches!(facts.verdicts.get(&first.condition().predicate), Some(Verdict::Cause(_)));
    let convincing = confirmed || first.separation >= STRONG_SEPARATION;
    if chance < STRONG && convincing && facts.cohort.members.count() >= STRONG_FAILURES {
        Confidence::Strong
    } else if chance < FINDING || confirmed {
        Confidence::Weak
    } else {
        Confidence::None
    }
}
