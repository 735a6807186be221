//! Finds the passing runs that a repair would touch, since only they can speak against it.

use std::sync::OnceLock;

use culprit_analyzer::{Experiment, Plan};
use culprit_store::{Outcome, Run, Snapshot, UnitId};
use rustc_hash::FxHashMap;

use super::bench::Specimen;
use crate::Result;

/// How many are sought for each repair.
const WANTED: usize = 12;
/// Code that none of this many passing runs reaches has no witness.
const SEARCHED: usize = 10_000;

pub struct Witness {
    pub run: Run,
    /// Checked when it is first needed; `None` if it no longer runs as stored.
    pub specimen: OnceLock<Option<Specimen>>,
}

pub struct Witnesses {
    all: Vec<Witness>,
    /// For each outcome, the first few in which it happened, in an order that favours none.
    by_outcome: FxHashMap<(UnitId, u32), Vec<usize>>,
}

impl Witnesses {
    pub fn find(snapshot: &Snapshot, plans: &[Plan]) -> Result<Self> {
        let repairs =
            plans.iter().flat_map(|plan| &plan.experiments).filter(|it| it.change.is_some());
        let outcomes = repairs.flat_map(|repair| &repair.outcomes);
        let mut by_outcome: FxHashMap<_, _> = outcomes.map(|&it| (it, Vec::new())).collect();
        let mut all: Vec<Witness> = Vec::new();
        for part in snapshot.parts() {
            if by_outcome.is_empty() || all.len() >= SEARCHED {
                break;
            }
            let batch = part.batch()?;
            let enlist = |run: Run| {
                is_passing_case(snapshot, &run).then(|| {
                    all.push(Witness { run, specimen: OnceLock::new() });
                    all.len() - 1
                })
            };
            let indices: Vec<_> = batch.runs.into_iter().map(enlist).collect();
            for unit in &batch.units {
                for column in &unit.outcomes {
                    if let Some(found) = by_outcome.get_mut(&(unit.unit, column.outcome)) {
                        found.extend(column.runs.iter().filter_map(|run| indices[run]));
                        keep_first(found, &all);
                    }
                }
            }
        }
        Ok(Self { all, by_outcome })
    }

    pub fn of(&self, repair: &Experiment) -> impl Iterator<Item = &Witness> {
        let lists = repair.outcomes.iter().filter_map(|outcome| self.by_outcome.get(outcome));
        let mut found = lists.flatten().copied().collect();
        keep_first(&mut found, &self.all);
        found.into_iter().map(|index| &self.all[index])
    }
}

/// One order for every repair lets them share their witnesses.
fn keep_first(found: &mut Vec<usize>, all: &[Witness]) {
    found.sort_unstable_by_key(|&index| (input_digest(&all[index].run), index));
    found.dedup();
    found.truncate(WANTED);
}

pub fn is_passing_case(snapshot: &Snapshot, run: &Run) -> bool {
    run.replay.is_some()
        && !run.modules.is_empty()
        && snapshot.rule().judge(run) == Outcome::Passing
}

pub fn input_digest(run: &Run) -> Option<u128> {
    Some(run.replay.as_ref()?.case.input.as_ref()?.digest)
}
