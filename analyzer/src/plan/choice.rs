//! Chooses the predicates and lines of each bug to experiment on.

use culprit_format::sites::PredicateId;

use crate::plan::experiment::{self, Plan};
use crate::score::ranked_bug::RankedBug;

/// The share of the lines to repair that even the rarest bug gets.
const LEAST_SHARE: f64 = 0.2;

/// Which predicates to force.
#[derive(Clone, Copy, Debug)]
pub enum Wanted<'a> {
    /// So many of each bug's best, and the repairs of as many lines, shared among the bugs.
    Leading(usize),
    /// These, for each bug in whose failures they held.
    Named(&'a [PredicateId]),
}

/// One for each bug.
pub fn plans(ranked_bugs: &[RankedBug], wanted: Wanted) -> Vec<Plan> {
    let studied = ranked_bugs.iter().filter(|ranked| !ranked.is_incidental);
    let studied: f64 = studied.map(|ranked| ranked.facts.cohort.all.failing).sum();
    let plan = |ranked: &RankedBug| {
        let conditions = ranked.predicates.iter().map(|scored| scored.condition());
        match wanted {
            Wanted::Leading(count) => {
                let share = ranked.facts.cohort.all.failing / studied;
                let lines = (count as f64 * share.max(LEAST_SHARE)) as usize;
                experiment::plan(ranked, conditions.take(count), lines)
            }
            Wanted::Named(ids) => {
                let id = |predicate: u32| {
                    ranked.counted().catalog.predicates[predicate as usize].table.id
                };
                experiment::plan(
                    ranked,
                    conditions.filter(|condition| ids.contains(&id(condition.predicate))),
                    0,
                )
            }
        }
    };
    ranked_bugs.iter().map(plan).collect()
}
