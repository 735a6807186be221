//! The trial of one repair. There are thousands and most cure nothing, so it gives up early.

use std::time::Duration;

use culprit_analyzer::Experiment;
use culprit_format::control::Force;
use culprit_store::{Change, Outcome, RepairOutcome, Trial};

use super::Checker;
use super::bench::{Bench, FAILING_TRIED, Specimen};
use super::rig::Rig;
use super::witnesses::Witnesses;
use crate::Result;

/// A repaired run gets this many times as long as an unforced one, and a little more.
const PATIENCE: u32 = 4;
const GRACE: Duration = Duration::from_millis(25);
/// A repair that fails so many inputs, failing or passing, is not the fix.
const STRIKES: u32 = 2;
/// Changed output counts for less: a run can pass and yet print what the fault made of it.
const CHANGES: u32 = 5;

pub struct RepairTrial {
    pub trial: Trial,
    pub outcome: RepairOutcome,
    /// The failures that it was tried on: indices into the plan's.
    pub tried: Vec<usize>,
}

impl RepairTrial {
    /// `None` if the repair touched no failing input.
    pub fn run(
        rig: &mut Rig,
        bench: &Bench,
        repair: &Experiment,
        change: Change,
        (witnesses, checker): (&Witnesses, &Checker),
    ) -> Result<Option<Self>> {
        let Ok(forces) = &repair.forces else { return Ok(None) };
        let outcome = RepairOutcome { change, kept_course: 0, passing_failed: 0 };
        let mut this = Self { trial: Trial::default(), outcome, tried: Vec::new() };
        this.try_failing(rig, bench, repair, forces)?;
        if this.trial.cured > this.trial.skipped_work && this.misses() < STRIKES {
            for witness in witnesses.of(repair) {
                let Some(specimen) = checker.witness(rig, witness)? else { continue };
                this.try_passing(rig, bench, specimen, forces)?;
                if this.outcome.passing_failed == STRIKES || this.trial.passing_changed == CHANGES {
                    break;
                }
            }
        }
        Ok((!this.tried.is_empty()).then_some(this))
    }

    fn misses(&self) -> u32 {
        self.trial.failing_tried - self.trial.cured + self.trial.skipped_work
    }

    fn try_failing(
        &mut self,
        rig: &mut Rig,
        bench: &Bench,
        repair: &Experiment,
        forces: &[Force],
    ) -> Result<()> {
        // A cured run goes on past the point at which the failure ended.
        let usual = bench.passing.iter().map(|specimen| specimen.quickest).max();
        for (index, specimen) in bench.failing_where(repair).take(FAILING_TRIED) {
            let timeout = specimen.quickest.max(usual.unwrap_or_default()) * PATIENCE + GRACE;
            let forced = specimen.force(rig, forces, timeout)?;
            if forced.forcible == 0 {
                continue;
            }
            self.tried.push(*index);
            if bench.count(&mut self.trial, repair, specimen, &forced) {
                let kept = bench.work.kept_course(&specimen.unforced.record, &forced.record);
                self.outcome.kept_course += u32::from(kept);
            }
            if self.trial.cured == 0 || self.misses() == STRIKES {
                break;
            }
        }
        Ok(())
    }

    fn try_passing(
        &mut self,
        rig: &mut Rig,
        bench: &Bench,
        specimen: &Specimen,
        forces: &[Force],
    ) -> Result<()> {
        let forced = specimen.force(rig, forces, specimen.quickest * PATIENCE + GRACE)?;
        if forced.forcible > 0 {
            self.trial.passing_tried += 1;
            self.trial.passing_changed += u32::from(!specimen.behaves_as_before(rig, &forced)?);
            self.outcome.passing_failed +=
                u32::from(bench.rule.judge(&forced.record.run) != Outcome::Passing);
        }
        Ok(())
    }
}
