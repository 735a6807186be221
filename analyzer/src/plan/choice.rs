//! Chooses the predicates and lines of each bug to experiment on.

use culprit_format::sites::PredicateId;

use crate::plan::edits::{self, EditSite};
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

/// All that is to be tried on one bug.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Agenda {
    pub plan: Plan,
    /// Best first.
    pub edit_sites: Vec<EditSite>,
}

/// One for each bug.
pub fn agendas(ranked_bugs: &[RankedBug], wanted: Wanted) -> Vec<Agenda> {
    let studied = ranked_bugs.iter().filter(|ranked| !ranked.is_incidental);
    let studied: f64 = studied.map(|ranked| ranked.facts.cohort.all.failing).sum();
    let agenda = |ranked: &RankedBug| {
        let conditions = ranked.predicates.iter().map(|scored| scored.condition());
        match wanted {
            Wanted::Leading(count) => {
                let share = ranked.facts.cohort.all.failing / studied;
                let lines = (count as f64 * share.max(LEAST_SHARE)) as usize;
                let plan = experiment::plan(ranked, conditions.take(count), lines);
                Agenda { plan, edit_sites: edits::sites(ranked, share.max(LEAST_SHARE)) }
            }
            Wanted::Named(ids) => {
                let id = |predicate: u32| {
                    ranked.counted().catalog.predicates[predicate as usize].table.id
                };
                let named = conditions.filter(|condition| ids.contains(&id(condition.predicate)));
                Agenda { plan: experiment::plan(ranked, named, 0), edit_sites: Vec::new() }
            }
        }
    };
    ranked_bugs.iter().map(agenda).collect()
}
