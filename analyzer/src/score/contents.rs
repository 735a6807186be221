//! Gathers what is on each line that one of a bug's failures ran.

use std::collections::BTreeMap;

use culprit_format::sites::Role;

use crate::bugs::facts::BugFacts;
use crate::program::catalog::{Event, Line};
use crate::runs::counted::{Cohort, Condition, CountedRuns};
use crate::runs::repair::Repair;
use crate::runs::verdict::Verdict;
use crate::score::predicates::ScoredPredicate;

#[derive(Default)]
pub struct Contents {
    pub function: u32,
    /// The events that show that it ran.
    pub ran: Vec<Event>,
    /// Its best predicate, and that one's score beside the best of all.
    pub predicate: Option<(Condition, f64)>,
    /// The most that a written condition on it tells of failure, in nats.
    pub tested: f64,
    /// Whether forcing confirmed a cause on it, and an off-by-one.
    pub has_cause: bool,
    pub is_off_by_one: bool,
    pub repairs: Vec<Repair>,
}

impl Contents {
    /// The share of a cohort's failures that ran it.
    pub fn recall(&self, counted: &CountedRuns, cohort: &Cohort) -> f64 {
        let failing = self.ran.iter().map(|&ran| counted.split(ran, cohort).failing);
        failing.fold(0.0, f64::max) / cohort.all.failing
    }

    pub fn predicate_score(&self) -> f64 {
        self.predicate.map_or(0.0, |(_, score)| score)
    }

    pub fn best_repair(&self, merit: impl Fn(&Repair) -> f64) -> f64 {
        self.repairs.iter().map(merit).fold(0.0, f64::max)
    }
}

/// In the order of the source, without test code. `predicates` come best first.
pub fn gather(facts: &BugFacts, predicates: &[ScoredPredicate]) -> Vec<(Line, Contents)> {
    let counted = facts.counted;
    let mut lines: BTreeMap<Line, Contents> = BTreeMap::new();
    for step in &counted.graph.steps {
        if counted.split(step.ran, facts.cohort).failing > 0.0 {
            let contents = lines.entry(step.line).or_default();
            contents.function = step.function;
            contents.ran.push(step.ran);
        }
    }
    for scored in predicates {
        let condition = scored.condition();
        let site = counted.catalog.site_of(condition.predicate);
        let contents = lines.entry(site.line).or_default();
        contents.function = site.function;
        contents.ran.push(counted.catalog.predicates[condition.predicate as usize].reached);
        let score = (scored.log_score - predicates[0].log_score).exp();
        contents.predicate.get_or_insert((condition, score));
        if site.table.role == Role::Condition {
            contents.tested = contents.tested.max(scored.measure.information);
        }
        contents.has_cause |=
            matches!(facts.verdicts.get(&condition.predicate), Some(Verdict::Cause(_)));
        contents.is_off_by_one |= scored.is_off_by_one;
    }
    for &repair in &facts.repairs {
        let line = counted.catalog.site_of(repair.predicate).line;
        lines.entry(line).and_modify(|contents| contents.repairs.push(repair));
    }
    // A line that crashes before its first probe, or is in a `light` build, may have nothing else.
    for (line, function) in facts.stacks.lines() {
        let ran = vec![counted.catalog.functions[function as usize].entered];
        lines.entry(line).or_insert(Contents { function, ran, ..Contents::default() });
    }
    let is_suspect = |(line, contents): &(Line, Contents)| {
        line.number > 0 && !counted.catalog.functions[contents.function as usize].is_test
    };
    lines.into_iter().filter(is_suspect).collect()
}
