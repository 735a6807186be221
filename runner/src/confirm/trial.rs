//! The trial of one change. There are thousands and most cure nothing, so it gives up early.

use culprit_analyzer::Experiment;
use culprit_format::control::Force;
use culprit_store::{Finding, Signs, Trial};

use super::bench::{Bench, Effect, Evaluations};
use super::checker::FAILING_TRIED;
use super::code::times_of;
use super::rig::Rig;
use super::specimen::Specimen;
use super::witnesses::touches;
use super::{signs, single};
use crate::Result;

/// How many passing inputs that it alters are sought, and among how many stored ones.
const WITNESSES: u32 = 8;
const CANDIDATES: usize = 16;
/// With fewer stored witnesses, more are made up.
const FEWEST_WITNESSES: u32 = 3;
/// After this many failures stay, three quarters are out of reach.
const HOPELESS: u32 = 3;
/// A repair that leaves or makes so many failures is not the fix.
const STRIKES: u32 = 2;
/// Changed output counts for less: a run can pass and yet print what the fault made of it.
const CHANGES: u32 = 4;

/// What an experiment found.
pub struct Answer {
    pub finding: Finding,
    pub trial: Trial,
    pub signs: Option<Signs>,
    /// The failures that it speaks for: indices into the plan's.
    pub tried: Vec<usize>,
    /// For each failure that it cured, when it first changed something.
    pub onsets: Vec<(usize, u64)>,
}

/// `None` for a repair that touches no failing input.
pub fn answer(rig: &mut Rig, bench: &Bench, experiment: &Experiment) -> Result<Option<Answer>> {
    match (experiment.change, &experiment.forces) {
        (None, Err(why)) => Ok(Some(Answer::untested(bench, why))),
        (None, Ok(forces)) => Hearing::new(bench, experiment, forces).verdict(rig).map(Some),
        (Some(_), Err(_)) => Ok(None),
        (Some(change), Ok(forces)) => {
            Hearing::new(bench, experiment, forces).repair(rig, Finding::Repair(change))
        }
    }
}

impl Answer {
    pub fn untested(bench: &Bench, why: &str) -> Self {
        let (finding, trial) = (Finding::Untested(why.into()), Trial::default());
        Self { finding, trial, signs: None, tried: all_failures(bench), onsets: Vec::new() }
    }
}

fn all_failures(bench: &Bench) -> Vec<usize> {
    let tried = bench.failing.iter().map(|&(index, _)| index);
    tried.chain(bench.failing.is_empty().then_some(0)).collect()
}

struct Hearing<'a> {
    bench: &'a Bench<'a>,
    experiment: &'a Experiment,
    forces: &'a [Force],
    trial: Trial,
    tried: Vec<usize>,
    onsets: Vec<(usize, u64)>,
    cures: Vec<Signs>,
    /// Only the signs that are about passing runs.
    testimony: Signs,
}

impl<'a> Hearing<'a> {
    fn new(bench: &'a Bench<'a>, experiment: &'a Experiment, forces: &'a [Force]) -> Self {
        let (trial, tried, onsets, cures, testimony) = Default::default();
        Self { bench, experiment, forces, trial, tried, onsets, cures, testimony }
    }

    fn verdict(mut self, rig: &mut Rig) -> Result<Answer> {
        let (bench, experiment) = (self.bench, self.experiment);
        if bench.failing_where(experiment).next().is_none() {
            return Ok(Answer::untested(bench, "no input in which it holds fails reliably"));
        }
        for (index, specimen) in bench.failing_where(experiment).take(FAILING_TRIED) {
            self.try_failing(rig, *index, specimen)?;
            if self.trial.failing_tried - self.trial.cured >= HOPELESS {
                break;
            }
        }
        if self.trial.failing_tried == 0 {
            return Ok(Answer::untested(bench, "it did not hold when the inputs were run again"));
        }
        self.tried = all_failures(bench);
        if self.trial.cured * 4 < self.trial.failing_tried * 3 {
            return Ok(self.conclude(Finding::Bystander));
        }
        self.hear_witnesses(rig)?;
        let Trial { failing_tried, cured, skipped_work, passing_tried, passing_changed, .. } =
            self.trial;
        let is_needed = passing_changed > 0 || self.testimony.diverted * 2 > passing_tried;
        let finding = if (cured - skipped_work) * 2 < failing_tried || is_needed {
            Finding::Gate
        } else if self.testimony.reaching == 0 {
            Finding::Untested("no passing run reaches it, so none can speak against it".into())
        } else {
            Finding::Cause
        };
        Ok(self.conclude(finding))
    }

    /// Tries one failing input, then the passing ones, then the other failing ones.
    fn repair(mut self, rig: &mut Rig, finding: Finding) -> Result<Option<Answer>> {
        let (bench, experiment) = (self.bench, self.experiment);
        let mut failing = bench.failing_where(experiment).take(FAILING_TRIED);
        let first = loop {
            let Some((index, specimen)) = failing.next() else { return Ok(None) };
            match self.try_failing(rig, *index, specimen)? {
                Effect::Untouched => {}
                effect => break effect,
            }
        };
        if let Effect::FailsOtherwise | Effect::Unchanged { .. } = first {
            // The evaluations that were right may have hidden the cure of one that was not.
            let is_felt = !matches!(first, Effect::Unchanged { disturbed: false });
            let change = (experiment, self.forces);
            self.cures.extend(single::seek(rig, bench, change, self.tried[0], is_felt)?);
        }
        if self.trial.cured > 0 {
            self.hear_witnesses(rig)?;
        }
        for (index, specimen) in failing {
            if self.is_refuted() {
                break;
            }
            self.try_failing(rig, *index, specimen)?;
        }
        Ok(Some(self.conclude(finding)))
    }

    fn conclude(mut self, finding: Finding) -> Answer {
        self.count_reaching();
        let signs = signs::pooled(&self.cures).map(|mut signs| {
            let Signs { reaching, made_up, broken, diverted, .. } = self.testimony;
            (signs.reaching, signs.made_up) = (reaching, made_up);
            (signs.broken, signs.diverted) = (broken, diverted);
            signs
        });
        Answer { finding, trial: self.trial, signs, tried: self.tried, onsets: self.onsets }
    }

    /// A fix may well reject the failing inputs, and so skip their work, but then no others.
    fn is_refuted(&self) -> bool {
        let Trial { failing_tried, cured, skipped_work, passing_changed, .. } = self.trial;
        cured == 0
            || failing_tried - cured >= STRIKES
            || self.testimony.broken >= STRIKES
            || (skipped_work == cured && passing_changed >= STRIKES)
            || self.cures.iter().any(|signs| signs.only_notices)
    }

    fn try_failing(&mut self, rig: &mut Rig, index: usize, specimen: &Specimen) -> Result<Effect> {
        let (change, is_first) = ((self.experiment, self.forces), self.cures.is_empty());
        let effect = self.bench.on_failing(rig, change, specimen, Evaluations::Every, is_first)?;
        match effect {
            Effect::Untouched => return Ok(effect),
            Effect::Cured { skipped_work, signs, onset } => {
                self.trial.cured += 1;
                self.trial.skipped_work += u32::from(skipped_work);
                self.cures.push(signs);
                self.onsets.push((index, onset));
            }
            Effect::Unchanged { .. } => self.trial.unchanged += 1,
            _ => {}
        }
        self.trial.failing_tried += 1;
        self.tried.push(index);
        Ok(effect)
    }

    fn count_reaching(&mut self) {
        if self.cures.is_empty() {
            return;
        }
        let laboratory = self.bench.laboratory;
        let site = laboratory.code.with_siblings(&self.experiment.outcomes);
        let reaching = laboratory.census.having(&site).count() as u32;
        self.testimony.reaching = self.testimony.reaching.max(reaching);
    }

    /// Forces the passing inputs that the change alters: stored ones, or else made-up ones.
    fn hear_witnesses(&mut self, rig: &mut Rig) -> Result<()> {
        let (bench, Some(force)) = (self.bench, self.forces.first()) else { return Ok(()) };
        let laboratory = bench.laboratory;
        self.count_reaching();
        for run in laboratory.census.touched_by(self.experiment, force).iter().take(CANDIDATES) {
            if self.has_heard(WITNESSES) {
                return Ok(());
            }
            if let Some(specimen) =
                laboratory.checker.specimen(rig, &laboratory.census.runs[run])?
            {
                self.try_passing(rig, &specimen)?;
            }
        }
        let site = laboratory.code.with_siblings(&self.experiment.outcomes);
        for index in 0..bench.made_up.count() {
            if self.has_heard(FEWEST_WITNESSES) {
                break;
            }
            let Some(specimen) = bench.made_up.passing(rig, index, bench.usual)? else { continue };
            let record = &specimen.unforced.record;
            self.testimony.reaching +=
                u32::from(site.iter().any(|&it| times_of(record, it).is_some()));
            if touches(self.experiment, force, record) {
                self.testimony.made_up += u32::from(self.try_passing(rig, &specimen)?);
            }
        }
        Ok(())
    }

    fn has_heard(&self, enough: u32) -> bool {
        let is_settled = self.experiment.change.is_some() && self.is_refuted();
        is_settled || self.trial.passing_tried >= enough || self.trial.passing_changed >= CHANGES
    }

    /// Returns whether it was a witness.
    fn try_passing(&mut self, rig: &mut Rig, specimen: &Specimen) -> Result<bool> {
        let effect = self.bench.on_passing(rig, (self.experiment, self.forces), specimen)?;
        let Effect::Witnessed { changed, broken, diverted } = effect else {
            return Ok(false);
        };
        self.trial.passing_tried += 1;
        self.trial.passing_changed += u32::from(changed);
        self.testimony.broken += u32::from(broken);
        self.testimony.diverted += u32::from(diverted);
        Ok(true)
    }
}
