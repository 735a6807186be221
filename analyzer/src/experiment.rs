//! What forcing should try, and on which runs.

use culprit_format::control::{Force, MAX_FORCES};
use culprit_format::counters::Cell;
use culprit_format::sites::{PredicateId, Role, Shape, Source};
use culprit_store::{Run, UnitId};

use crate::catalog::Site;
use crate::census::input_length;
use crate::diagnosis::Diagnosis;
use crate::evidence::{Condition, Evidence};

/// One bug's failures, and the predicates to force on them.
#[derive(Clone, Debug)]
pub struct Plan {
    /// Smallest input first.
    pub failures: Vec<Run>,
    /// The most promising first.
    pub experiments: Vec<Experiment>,
}

/// One predicate to force.
#[derive(Clone, Debug)]
pub struct Experiment {
    /// The predicate.
    pub predicate: PredicateId,
    /// For a value, the key from which it holds.
    pub threshold: Option<u64>,
    /// What makes it false, or why nothing can.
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

pub fn plan(diagnosis: &Diagnosis, conditions: impl Iterator<Item = Condition>) -> Plan {
    let evidence = diagnosis.evidence();
    let run = |failure: usize| &evidence.census.failures[failure].record.run;
    let mut failures: Vec<usize> = diagnosis.study.cohort.members.iter().collect();
    failures.sort_by_key(|&failure| input_length(run(failure)));
    let experiment = |condition: Condition| {
        let held = evidence.failures_where(condition);
        let site = evidence.catalog.site_of(condition.predicate);
        let predicate = &evidence.catalog.predicates[condition.predicate as usize].table;
        let outcomes = site.forcible_copies.iter().flat_map(|copy| {
            predicate.outcomes.iter().map(|outcome| (copy.unit, copy.first_outcome + outcome))
        });
        Experiment {
            predicate: predicate.id,
            threshold: condition.threshold.map(|key| evidence.orient(condition.predicate, key)),
            forces: forces(evidence, condition),
            outcomes: outcomes.collect(),
            held_in: (0..failures.len()).filter(|&index| held.contains(failures[index])).collect(),
            is_boundary: site.is_boundary(predicate),
            counts_arguments: evidence.catalog.function_of(site).table.name == "main"
                && diagnosis.study.step_of(condition).is_some_and(|step| {
                    evidence.graph.step(step).table.reads == [Source::Parameter(0)]
                }),
        }
    };
    Plan {
        experiments: conditions.map(experiment).collect(),
        failures: failures.iter().map(|&failure| run(failure).clone()).collect(),
    }
}

fn forces(evidence: &Evidence, condition: Condition) -> Result<Vec<Force>, &'static str> {
    let Condition { predicate, threshold } = condition;
    let Site { table: site, forcible_copies: copies, .. } = evidence.catalog.site_of(predicate);
    let outcomes = &evidence.catalog.predicates[predicate as usize].table.outcomes;
    let mut pattern = Force::default();
    match (threshold.zip(evidence.gauge(predicate)), &site.shape) {
        _ if copies.is_empty() => return Err("a `light` build cannot be forced"),
        (Some((threshold, gauge)), _) => {
            let nearest =
                gauge.nearest_passing(threshold).ok_or("no passing run had another value")?;
            let [far, near] = [0, threshold - 1].map(|key| evidence.orient(predicate, key));
            let operand = evidence.orient(predicate, nearest);
            pattern =
                Force { least: far.min(near), greatest: far.max(near), operand, ..pattern };
        }
        (_, Shape::Value { .. }) => return Err("it has no threshold"),
        _ if site.role != Role::Condition => {
            return Err("it cannot be forced: no branch depends on it here");
        }
        (_, Shape::Switch { cases, .. }) if outcomes[0] as usize == cases.len() => {
            return Err("it cannot be forced: a default has no one other edge");
        }
        _ => {}
    }
    if copies.len() * outcomes.len() > MAX_FORCES {
        return Err("it cannot be forced: too many files hold a copy of it");
    }
    let forces = copies.iter().flat_map(|copy| {
        outcomes.iter().map(move |&outcome| {
            let offset = u64::from(copy.offset) + u64::from(outcome) * size_of::<Cell>() as u64;
            Force { unit: copy.unit.0, offset, ..pattern }
        })
    });
    Ok(forces.collect())
}
