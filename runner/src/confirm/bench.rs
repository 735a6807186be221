//! The cases on which one bug's predicates are forced, and the trial itself.

use std::time::Duration;

use culprit_analyzer::{Experiment, Signature};
use culprit_format::control::Force;
use culprit_store::{Ending, FailureRule, Finding, Invocation, Outcome, Trial};

use super::rig::Rig;
use super::work::Work;
use crate::{Execution, Job, NamedCase, Result};

/// How many failing inputs a predicate is forced on.
pub const FAILING_TRIED: usize = 8;
/// How often a case is run unforced before it is trusted.
const CHECKS: usize = 3;
/// After this many without a cure, three quarters are out of reach.
const HOPELESS: u32 = 3;
/// A forced run gets this many times as long as the unforced one, and a little more.
const PATIENCE: u32 = 10;
const GRACE: Duration = Duration::from_millis(150);
/// Hundreds of cases are held at once, so a larger file is read again for each run.
const MAX_HELD_BYTES: usize = 256 << 10;

/// A case, and how it runs unforced.
pub struct Specimen {
    pub invocation: Invocation,
    pub case: NamedCase,
    pub unforced: Execution,
    /// The least time that it took: the first run also starts the fork server.
    pub quickest: Duration,
    /// Whether it prints the same each time.
    pub output_repeats: bool,
}

pub struct Bench<'a> {
    /// Each with its index among the plan's failures.
    pub failing: Vec<(usize, Specimen)>,
    pub passing: &'a [Specimen],
    pub work: &'a Work,
    pub rule: FailureRule,
}

impl Specimen {
    /// Runs a case a few times where it will be forced. `None` unless each is `as_stored`.
    pub fn check(
        rig: &mut Rig,
        invocation: Invocation,
        mut case: NamedCase,
        as_stored: impl Fn(&Execution) -> bool,
    ) -> Result<Option<Self>> {
        case.input.take_if(|bytes| case.on_disk && bytes.len() > MAX_HELD_BYTES);
        let unforced = rig.execute(&invocation, &case.job())?;
        if !unforced.recorded()
            && invocation.ctest.is_none()
            && unforced.record.run.ending != Ending::Timeout
        {
            return Err(unforced.not_instrumented(&invocation));
        }
        let (mut output_repeats, mut quickest) = (true, unforced.elapsed);
        for _ in 1..CHECKS {
            let again = rig.execute(&invocation, &case.job())?;
            if !as_stored(&again) {
                return Ok(None);
            }
            output_repeats &= again.stdout == unforced.stdout;
            quickest = quickest.min(again.elapsed);
        }
        Ok(as_stored(&unforced).then_some(Self {
            invocation,
            case,
            unforced,
            quickest,
            output_repeats,
        }))
    }

    pub fn force(&self, rig: &mut Rig, forces: &[Force], timeout: Duration) -> Result<Execution> {
        rig.execute(&self.invocation, &Job { forces, timeout: Some(timeout), ..self.case.job() })
    }

    pub fn behaves_as_before(&self, rig: &mut Rig, forced: &Execution) -> Result<bool> {
        let (before, after) = (&self.unforced.record.run, &forced.record.run);
        if (before.ending, before.judgement) != (after.ending, after.judgement) {
            return Ok(false);
        }
        // Output may name a private copy of the working folder, which differs from one executor to the next.
        Ok(!self.output_repeats
            || forced.stdout == self.unforced.stdout
            || forced.stdout == rig.execute(&self.invocation, &self.case.job())?.stdout)
    }
}

impl Bench<'_> {
    /// The failures in which an experiment's predicate held.
    pub fn failing_where(
        &self,
        experiment: &Experiment,
    ) -> impl Iterator<Item = &(usize, Specimen)> {
        self.failing.iter().filter(|(index, _)| experiment.held_in.binary_search(index).is_ok())
    }

    /// Adds a forced run of a failing input to a trial.
    pub fn count(
        &self,
        trial: &mut Trial,
        experiment: &Experiment,
        specimen: &Specimen,
        forced: &Execution,
    ) {
        let (before, after) = (&specimen.unforced.record, &forced.record);
        trial.failing_tried += 1;
        match self.rule.judge(&after.run) {
            Outcome::Passing => {
                trial.cured += 1;
                trial.skipped_work += u32::from(self.work.was_skipped(experiment, before, after));
            }
            Outcome::Failing if Signature::of(&after.run) == Signature::of(&before.run) => {
                trial.unchanged += 1
            }
            Outcome::Failing | Outcome::Excluded => {}
        }
    }

    pub fn test(&self, rig: &mut Rig, experiment: &Experiment) -> Result<(Finding, Trial)> {
        let untested = |why: &str| Ok((Finding::Untested(why.into()), Trial::default()));
        let forces = match &experiment.forces {
            Ok(forces) => forces,
            Err(why) => return untested(why),
        };
        let mut trial = Trial::default();
        let mut any_relevant = false;
        for (_, specimen) in self.failing_where(experiment).take(FAILING_TRIED) {
            any_relevant = true;
            let forced = specimen.force(rig, forces, specimen.quickest * PATIENCE + GRACE)?;
            if forced.forcible == 0 {
                continue;
            }
            self.count(&mut trial, experiment, specimen, &forced);
            if trial.cured == 0 && trial.failing_tried >= HOPELESS {
                break;
            }
        }
        if !any_relevant {
            return untested("no input in which it holds fails reliably");
        }
        if trial.failing_tried == 0 {
            return untested("it did not hold when the inputs were run again");
        }
        if trial.cured * 4 < trial.failing_tried * 3 {
            return Ok((Finding::Bystander, trial));
        }
        for specimen in self.passing {
            let forced = specimen.force(rig, forces, specimen.quickest * PATIENCE + GRACE)?;
            trial.passing_tried += 1;
            let unchanged = forced.forcible == 0 || specimen.behaves_as_before(rig, &forced)?;
            trial.passing_changed += u32::from(!unchanged);
        }
        let is_gate = trial.skipped_work * 2 > trial.cured || trial.passing_changed > 0;
        Ok((if is_gate { Finding::Gate } else { Finding::Cause }, trial))
    }
}
