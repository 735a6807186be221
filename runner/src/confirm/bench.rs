//! The cases on which one bug is experimented on, and what a change does to each.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use culprit_analyzer::{Experiment, Signature};
use culprit_format::control::Force;
use culprit_store::{FailureRule, Outcome, RunId, Signs, TracedStep};
use rustc_hash::FxHashMap;

use super::census::Census;
use super::checker::Checker;
use super::code::{Code, ticks};
use super::noticing::only_notices;
use super::rig::Rig;
use super::signs;
use super::specimen::{Cost, EVERY_EVALUATION, Indexed, Specimen};
use super::witnesses::MadeUp;
use super::work::{Contrast, Work};
use crate::{Execution, Result};

const UNPOISONED: &str = "no thread panics while it holds a lock";

/// What all the experiments on a store share.
pub struct Laboratory<'a> {
    pub rule: FailureRule,
    pub code: Code,
    pub census: Census,
    pub checker: Checker<'a>,
    /// By the unforced run, the forces' bytes and the window, so that nothing is forced twice.
    pub effects: Mutex<FxHashMap<ForcedRun, Effect>>,
}

/// The stored run, the encoded forces, and the evaluations that they change.
type ForcedRun = (RunId, Vec<u8>, Range<u64>);

pub struct Bench<'a> {
    pub laboratory: &'a Laboratory<'a>,
    /// Each with its index among the plan's failures.
    pub failing: Vec<Indexed>,
    /// The stored chains, each with its failure's index.
    pub chains: Vec<(usize, &'a [TracedStep])>,
    pub made_up: Arc<MadeUp>,
    pub work: &'a Work,
    pub usual: Cost,
}

/// What a change did to one case.
#[derive(Clone, Copy)]
pub enum Effect {
    /// It altered no evaluation, or the case does not repeat.
    Untouched,
    /// It was only asked how many evaluations it could alter.
    Counted(u64),
    Cured {
        skipped_work: bool,
        signs: Signs,
        onset: u64,
    },
    /// The case fails as before. It is `disturbed` if it does so far sooner, or prints otherwise.
    Unchanged {
        disturbed: bool,
    },
    FailsOtherwise,
    Witnessed {
        changed: bool,
        broken: bool,
        /// It leaves out work. Where there is no result to compare, losing a little code is enough.
        diverted: bool,
    },
}

/// Which evaluations of a failure to change.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Evaluations {
    Every,
    /// One, from 0, and whether it is nearer the end than the start.
    One(u64, bool),
}

impl Bench<'_> {
    /// The failures in which an experiment's predicate held.
    pub fn failing_where(&self, experiment: &Experiment) -> impl Iterator<Item = &Indexed> {
        self.failing.iter().filter(|(index, _)| experiment.held_in.binary_search(index).is_ok())
    }

    /// `is_first` asks for the costlier signs too, if it cures.
    pub fn on_failing(
        &self,
        rig: &mut Rig,
        (experiment, forces): (&Experiment, &[Force]),
        specimen: &Specimen,
        evaluations: Evaluations,
        is_first: bool,
    ) -> Result<Effect> {
        let Laboratory { rule, code, census, .. } = self.laboratory;
        let (window, from_last) = match evaluations {
            Evaluations::Every => (EVERY_EVALUATION, false),
            Evaluations::One(nth, is_late) => (nth..nth + 1, is_late),
        };
        self.remembered(rig, specimen, forces, window, |_, forced| {
            let (before, after) = (&specimen.unforced.record, &forced.record);
            Ok(match rule.judge(&after.run) {
                Outcome::Passing => {
                    let cure = Contrast::new(code, experiment, [before, after], from_last);
                    let mut signs = signs::of_cure(&cure, census);
                    signs.only_notices = only_notices(&cure, specimen.invocation.ctest.is_none());
                    if is_first {
                        signs.likeness = census.likeness(after, &experiment.outcomes);
                    }
                    let skipped_work = signs.only_notices || self.work.was_skipped(&cure);
                    Effect::Cured { skipped_work, signs, onset: cure.onset }
                }
                Outcome::Failing if Signature::of(&after.run) == Signature::of(&before.run) => {
                    Effect::Unchanged { disturbed: is_disturbed(&specimen.unforced, forced) }
                }
                Outcome::Failing | Outcome::Excluded => Effect::FailsOtherwise,
            })
        })
    }

    pub fn on_passing(
        &self,
        rig: &mut Rig,
        (experiment, forces): (&Experiment, &[Force]),
        specimen: &Specimen,
    ) -> Result<Effect> {
        self.remembered(rig, specimen, forces, EVERY_EVALUATION, |rig, forced| {
            let Some(is_same) = specimen.behaves_as_before(rig, forced)? else {
                return Ok(Effect::Untouched);
            };
            let records = [&specimen.unforced.record, &forced.record];
            let contrast = Contrast::new(&self.laboratory.code, experiment, records, false);
            let is_mute = specimen.unforced.stdout.is_empty() && records[0].run.judgement.is_none();
            Ok(Effect::Witnessed {
                changed: !is_same,
                broken: self.laboratory.rule.judge(&forced.record.run) != Outcome::Passing,
                diverted: contrast.loses_what_followed()
                    || contrast.is_cut_short()
                    || is_mute && contrast.loses_some_code(),
            })
        })
    }

    /// How many evaluations the forces could alter in a case's own run.
    pub fn evaluations(&self, rig: &mut Rig, forces: &[Force], specimen: &Specimen) -> Result<u64> {
        let count = |_: &mut Rig, counted: &Execution| Ok(Effect::Counted(counted.forcible));
        Ok(match self.remembered(rig, specimen, forces, 0..0, count)? {
            Effect::Counted(count) => count,
            _ => 0,
        })
    }

    fn remembered(
        &self,
        rig: &mut Rig,
        specimen: &Specimen,
        forces: &[Force],
        window: Range<u64>,
        assess: impl FnOnce(&mut Rig, &Execution) -> Result<Effect>,
    ) -> Result<Effect> {
        let effects = &self.laboratory.effects;
        let key = (
            specimen.unforced.record.run.id,
            bytemuck::cast_slice(forces).to_vec(),
            window.clone(),
        );
        if let Some(&effect) = effects.lock().expect(UNPOISONED).get(&key) {
            return Ok(effect);
        }
        let forced = specimen.force(rig, (forces, window), self.usual)?;
        let is_touched = forced.forcible > key.2.start;
        let effect = if is_touched { assess(rig, &forced)? } else { Effect::Untouched };
        effects.lock().expect(UNPOISONED).insert(key, effect);
        Ok(effect)
    }
}

fn is_disturbed(before: &Execution, after: &Execution) -> bool {
    // A sanitizer's report has addresses in it, which differ from run to run.
    let complains_otherwise = before.record.run.crash.is_none() && before.stderr != after.stderr;
    before.stdout != after.stdout
        || complains_otherwise
        || ticks(&after.record) * 2 < ticks(&before.record)
}
