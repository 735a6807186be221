//! Makes up passing inputs near a bug's failures, for changes that no stored passing run would feel.

use std::sync::{Arc, OnceLock};

use culprit_analyzer::Experiment;
use culprit_format::control::Force;
use culprit_store::{FailureRule, Invocation, Outcome, Record, Snapshot};

use super::code::times_of;
use super::rig::Rig;
use super::specimen::{Cost, EVERY_EVALUATION, Specimen};
use crate::explore::mutate::Mutator;
use crate::explore::variant::Variant;
use crate::{NamedCase, Result};

/// How many inputs are made up for a bug: as many as the ticks pay for, within these bounds.
const FEWEST: u64 = 16;
const MOST: u64 = 96;
const TICKS: u64 = 100_000_000;
/// All the made-up inputs are held at once.
const MAX_PARENT_BYTES: usize = 64 << 10;

/// The same inputs serve all of a bug's experiments. Each is run when it is first needed.
pub struct MadeUp {
    candidates: Vec<Candidate>,
    rule: FailureRule,
}

struct Candidate {
    parent: Arc<Specimen>,
    case: NamedCase,
    /// `None` if it does not pass.
    specimen: OnceLock<Option<Arc<Specimen>>>,
}

impl MadeUp {
    pub fn new(snapshot: &Snapshot, failing: &[&Arc<Specimen>], passing: &[Arc<Specimen>]) -> Self {
        // A failure's neighbours are the likeliest to take its rare edges, so it counts twice.
        let parents =
            failing.iter().chain(failing).copied().chain(passing.iter().take(failing.len()));
        let parents: Vec<_> = parents
            .filter(|parent| {
                can_judge_made_up(&parent.invocation) && parent.unforced.whole.is_none()
            })
            // Another selection of tests is no other input.
            .filter(|parent| !parent.case.case.is_test())
            .map(|parent| (parent, Variant::of(&parent.case)))
            .filter(|(parent, variant)| variant.input.is_some() == parent.case.case.input.is_some())
            .filter(|(_, variant)| (1..=MAX_PARENT_BYTES).contains(&variant.size()))
            .collect();
        let largest = parents.iter().map(|(_, variant)| variant.size()).max().unwrap_or(0);
        let ticks = parents.iter().map(|(parent, _)| parent.cost.ticks).max().unwrap_or(0);
        let mut mutator = Mutator::new(0, largest, snapshot.units());
        let count = (TICKS / ticks.max(1)).clamp(FEWEST, MOST) as usize;
        let mut candidates: Vec<Candidate> = Vec::new();
        for (parent, variant) in parents.iter().cycle().take(count) {
            let donor = &parents[mutator.dice.below(parents.len())].1;
            let (child, _) = mutator.mutate(variant, donor);
            let case = NamedCase {
                name: parent.case.name.clone(),
                case: child.case(parent.case.case.input.as_ref()),
                input: child.input.as_ref().map(|input| input.whole().into_owned()),
                on_disk: false,
            };
            if child != *variant && candidates.iter().all(|known| known.case != case) {
                let parent = Arc::clone(parent);
                candidates.push(Candidate { parent, case, specimen: OnceLock::new() });
            }
        }
        Self { candidates, rule: snapshot.rule() }
    }

    pub fn count(&self) -> usize {
        self.candidates.len()
    }

    /// One of the inputs, if it passes.
    pub fn passing(
        &self,
        rig: &mut Rig,
        index: usize,
        usual: Cost,
    ) -> Result<Option<Arc<Specimen>>> {
        let Candidate { parent, case, specimen } = &self.candidates[index];
        if specimen.get().is_none() {
            let unforced =
                parent.run_like(rig, (&parent.invocation, case), (&[], EVERY_EVALUATION), usual)?;
            let passes = self.rule.judge(&unforced.record.run) == Outcome::Passing;
            let made = || Specimen::new(parent.invocation.clone(), case.clone(), unforced).into();
            // Another worker may have run it meanwhile, and either answer will do.
            let _ = specimen.set(passes.then(made));
        }
        Ok(specimen.get().cloned().flatten())
    }
}

fn can_judge_made_up(invocation: &Invocation) -> bool {
    invocation.expect.is_none() && invocation.ctest.is_none()
}

/// Whether an experiment is likely to alter a run.
pub fn touches(experiment: &Experiment, force: &Force, record: &Record) -> bool {
    if experiment.threshold.is_none() {
        return experiment.outcomes.iter().any(|&outcome| times_of(record, outcome).is_some());
    }
    let values = record.units.iter().flat_map(|unit| unit.values.iter().map(|it| (unit.unit, it)));
    values
        .filter(|(unit, ends)| experiment.outcomes.contains(&(*unit, ends.outcome)))
        .any(|(_, ends)| force.rewritten(ends.least).or(force.rewritten(ends.greatest)).is_some())
}
