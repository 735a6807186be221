//! What forcing should try, and on which runs.

use culprit_format::control::{Force, MAX_FORCES, rewrite};
use culprit_format::counters::{Cell, key_of_signed};
use culprit_format::sites::{PredicateId, Role, Shape, Source};
use culprit_store::{Change, Run, UnitId};

use crate::catalog::Site;
use crate::census::input_length;
use crate::diagnosis::Diagnosis;
use crate::evidence::{Condition, Evidence};
use crate::repairs;

/// One bug's failures, and the predicates to force on them.
#[derive(Clone, Debug)]
pub struct Plan {
    /// Smallest input first.
    pub failures: Vec<Run>,
    /// The most promising first.
    pub experiments: Vec<Experiment>,
}

/// One predicate to force, or one repair to try at its site.
#[derive(Clone, Debug)]
pub struct Experiment {
    /// The predicate.
    pub predicate: PredicateId,
    /// The repair, if it is one.
    pub change: Option<Change>,
    /// For a value, the key from which it holds.
    pub threshold: Option<u64>,
    /// What makes it false or repairs it, or why nothing can.
    pub forces: Result<Vec<Force>, &'static str>,
    /// The outcomes in which it holds, each numbered within its unit.
    pub outcomes: Vec<(UnitId, u32)>,
    /// The failures in which it held: indices into [`Plan::failures`].
    pub held_in: Vec<usize>,
    /// Whether it is the equal case of an ordering.
    pub is_boundary: bool,
    /// Whether it asks only how many arguments the program was given.
    pub counts_arguments: bool,
}

/// Repairs wait for this many predicates, and then go a line for each predicate.
const HEAD_START: usize = 10;

/// Plans to force `conditions`, and to try the repairs of so many of the leading lines.
pub fn plan(
    diagnosis: &Diagnosis,
    conditions: impl Iterator<Item = Condition>,
    lines: usize,
) -> Plan {
    let evidence = diagnosis.evidence();
    let run = |failure: usize| &evidence.census.failures[failure].record.run;
    let mut failures: Vec<usize> = diagnosis.study.cohort.members.iter().collect();
    failures.sort_by_key(|&failure| input_length(run(failure)));

    let verdicts = conditions.enumerate().map(|(turn, condition)| (turn, condition, None));
    let repairs =
        repairs::candidates(diagnosis, lines).into_iter().map(|(rank, predicate, change)| {
            (HEAD_START + rank, Condition { predicate, threshold: None }, Some(change))
        });
    let mut turns: Vec<_> = verdicts.chain(repairs).collect();
    turns.sort_by_key(|&(turn, ..)| turn);
    let experiments = turns
        .into_iter()
        .map(|(_, condition, change)| experiment(diagnosis, &failures, condition, change))
        .filter(|experiment| experiment.change.is_none() || experiment.forces.is_ok());
    Plan {
        experiments: experiments.collect(),
        failures: failures.iter().map(|&failure| run(failure).clone()).collect(),
    }
}

fn experiment(
    diagnosis: &Diagnosis,
    failures: &[usize],
    condition: Condition,
    change: Option<Change>,
) -> Experiment {
    let evidence = diagnosis.evidence();
    let held = evidence.failures_where(condition);
    let site = evidence.catalog.site_of(condition.predicate);
    let predicate = &evidence.catalog.predicates[condition.predicate as usize].table;
    let outcomes = match change {
        Some(Change::Invert) => site.inverted_outcomes(),
        _ => &predicate.outcomes,
    };
    let numbered = site
        .forcible_copies
        .iter()
        .flat_map(|copy| outcomes.iter().map(|outcome| (copy.unit, copy.first_outcome + outcome)));
    Experiment {
        predicate: predicate.id,
        change,
        threshold: condition.threshold.map(|key| evidence.orient(condition.predicate, key)),
        forces: pattern(evidence, condition, change).and_then(|it| forces(site, outcomes, it)),
        outcomes: numbered.collect(),
        held_in: (0..failures.len()).filter(|&index| held.contains(failures[index])).collect(),
        is_boundary: site.is_boundary(predicate) && change != Some(Change::Invert),
        counts_arguments: evidence.catalog.function_of(site).table.name == "main"
            && diagnosis.study.step_of(condition).is_some_and(|step| {
                evidence.graph.step(step).table.reads == [Source::Parameter(0)]
            }),
    }
}

/// The force, but for where it applies.
fn pattern(
    evidence: &Evidence,
    Condition { predicate, threshold }: Condition,
    change: Option<Change>,
) -> Result<Force, &'static str> {
    let Site { table: site, forcible_copies: copies, .. } = evidence.catalog.site_of(predicate);
    let outcomes = &evidence.catalog.predicates[predicate as usize].table.outcomes;
    match (threshold.zip(evidence.gauge(predicate)), &site.shape) {
        _ if copies.is_empty() => Err("a `light` build cannot be forced"),
        (Some((threshold, gauge)), _) => {
            let nearest =
                gauge.nearest_passing(threshold).ok_or("no passing run had another value")?;
            let [far, near] = [0, threshold - 1].map(|key| evidence.orient(predicate, key));
            let operand = evidence.orient(predicate, nearest);
            Ok(Force { least: far.min(near), greatest: far.max(near), operand, ..Force::default() })
        }
        (_, Shape::Value { signed, .. }) => {
            let zero = if *signed { key_of_signed(0) } else { 0 };
            let (rewrite, operand) = match change {
                Some(Change::Increment) => (rewrite::ADD, 1),
                Some(Change::Decrement) => (rewrite::ADD, u64::MAX),
                Some(Change::Double) => (rewrite::DOUBLE, zero),
                Some(Change::Halve) => (rewrite::HALVE, zero),
                _ => return Err("it has no threshold"),
            };
            // No key lies between these ends, so every one is rewritten.
            Ok(Force { least: 1, greatest: 0, rewrite, operand, ..Force::default() })
        }
        _ if site.role != Role::Condition => {
            Err("it cannot be forced: no branch depends on it here")
        }
        (_, Shape::Switch { cases, .. }) if outcomes[0] as usize == cases.len() => {
            Err("it cannot be forced: a default has no one other edge")
        }
        _ => Ok(Force::default()),
    }
}

fn forces(site: &Site, outcomes: &[u32], pattern: Force) -> Result<Vec<Force>, &'static str> {
    if site.forcible_copies.len() * outcomes.len() > MAX_FORCES {
        return Err("it cannot be forced: too many files hold a copy of it");
    }
    let forces = site.forcible_copies.iter().flat_map(|copy| {
        outcomes.iter().map(move |&outcome| {
            let offset = u64::from(copy.offset) + u64::from(outcome) * size_of::<Cell>() as u64;
            Force { unit: copy.unit.0, offset, ..pattern }
        })
    });
    Ok(forces.collect())
}
