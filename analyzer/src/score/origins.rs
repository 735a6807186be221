//! Names the statements that gave a condition's operands their values.

use culprit_format::sites::{Action, Role};
use rustc_hash::FxHashMap;

use crate::bugs::facts::BugFacts;
use crate::bugs::slice::{Lead, Slicer};
use crate::program::graph::StepIndex;
use crate::runs::counted::CountedRuns;
use crate::score::predicates::ScoredPredicate;

const ORIGINS: usize = 3;
/// How many steps the search follows.
const LONGEST_CHAIN: usize = 16;
/// What a step with no telling predicate counts for, beside a perfect one's 1.
const UNTELLING: f64 = 0.2;

/// Follows the best predicate's operands back, each time to the source that is nearest and says most about failure.
pub fn of_leader(facts: &BugFacts, predicates: &[ScoredPredicate]) -> Vec<StepIndex> {
    let Some(condition) = predicates.first().map(ScoredPredicate::condition) else {
        return Vec::new();
    };
    let CountedRuns { catalog, graph, .. } = facts.counted;
    let Some((failure, start)) = facts.first_lead(condition) else { return Vec::new() };
    let slicer = Slicer::of(facts.counted, failure);
    let mut separations: FxHashMap<StepIndex, f64> = FxHashMap::default();
    for scored in predicates {
        if let Some(step) = facts.step_of(scored.condition()) {
            let best = separations.entry(step).or_default();
            *best = best.max(scored.separation);
        }
    }
    let suspicion =
        |lead: &Lead| lead.weight * (UNTELLING + separations.get(&lead.step).unwrap_or(&0.0));

    let mut frontier = slicer.operands(start);
    let mut chain = vec![start.step];
    while chain.len() < LONGEST_CHAIN {
        frontier.retain(|lead| !chain.contains(&lead.step));
        let Some(&lead) = frontier.iter().max_by(|a, b| suspicion(a).total_cmp(&suspicion(b)))
        else {
            break;
        };
        chain.push(lead.step);
        frontier.extend(slicer.operands(lead));
    }

    let is_index = catalog.site_of(condition.predicate).table.role == Role::Index;
    let mut lines = vec![graph.step(start.step).line];
    let makers = chain.into_iter().filter(|&index| {
        let step = graph.step(index);
        let is_maker = match step.table.action {
            _ if catalog.functions[step.function as usize].is_test => false,
            // These only hand a value on.
            Action::Argument | Action::Access => false,
            Action::Declare { .. } => is_index,
            _ => !lines.contains(&step.line),
        };
        lines.extend(is_maker.then_some(step.line));
        is_maker
    });
    makers.take(ORIGINS).collect()
}
