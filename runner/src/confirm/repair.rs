//! The trial of one repair. There are thousands and most cure nothing, so it gives up early.

use std::time::Duration;

use culprit_analyzer::Experiment;
use culprit_format::control::Force;
use culprit_store::{Outcome, Trial};

use super::bench::{Bench, FAILING_TRIED, Specimen};
use super::checker::Checker;
use super::rig::Rig;
use super::witnesses::Witnesses;
use crate::Result;

/// A repaired run gets this many times as long as an unforced one, and a little more.
const PATIENCE: u32 = 4;
const GRACE: Duration = Duration::from_millis(25);
/// A repair that leaves or makes so many failures is not the fix.
const STRIKES: u32 = 2;
/// Changed output counts for less: a run can pass and yet print what the fault made of it.
const CHANGES: u32 = 4;

#[derive(Default)]
pub struct RepairTrial {
    pub trial: Trial,
    /// The failures that it was tried on: indices into the plan's.
    pub tried: Vec<usize>,
    /// Of the passing inputs that changed, those that no longer pass.
    passing_failed: u32,
}

impl RepairTrial {
    /// Tries one failing input, then the passing ones, then the other failing ones. `None` if the
    /// repair touches no failing input.
    pub fn run(
        rig: &mut Rig,
        bench: &Bench,
        repair: &Experiment,
        witnesses: &Witnesses,
        checker: &Checker,
    ) -> Result<Option<Self>> {
        let Ok(forces) = &repair.forces else { return Ok(None) };
        let mut this = Self::default();
        let mut failing = bench.failing_where(repair).take(FAILING_TRIED);
        while this.tried.is_empty() {
            let Some(failure) = failing.next() else { return Ok(None) };
            this.try_failing(rig, bench, repair, forces, failure)?;
        }
        for witness in witnesses.of(repair) {
            if this.is_refuted() || this.trial.passing_changed == CHANGES {
                break;
            }
            if let Some(specimen) = checker.witness(rig, witness)? {
                this.try_passing(rig, bench, specimen, forces)?;
            }
        }
        for failure in failing {
            if this.is_refuted() {
                break;
            }
            this.try_failing(rig, bench, repair, forces, failure)?;
        }
        Ok(Some(this))
    }

    /// A fix may well reject the failing inputs, and so skip their work, but then no others.
    fn is_refuted(&self) -> bool {
        let Trial { failing_tried, cured, skipped_work, passing_changed, .. } = self.trial;
        cured == 0
            || failing_tried - cured >= STRIKES
            || self.passing_failed >= STRIKES
            || (skipped_work == cured && passing_changed >= STRIKES)
    }

    fn try_failing(
        &mut self,
        rig: &mut Rig,
        bench: &Bench,
        repair: &Experiment,
        forces: &[Force],
        (index, specimen): &(usize, Specimen),
    ) -> Result<()> {
        // A cured run goes on past the point at which the failure ended.
        let usual = bench.passing.iter().map(|specimen| specimen.quickest).max();
        let timeout = specimen.quickest.max(usual.unwrap_or_default()) * PATIENCE + GRACE;
        let forced = specimen.force(rig, forces, timeout)?;
        if forced.forcible > 0 {
            self.tried.push(*index);
            bench.count(&mut self.trial, repair, specimen, &forced);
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
            self.passing_failed +=
                u32::from(bench.rule.judge(&forced.record.run) != Outcome::Passing);
        }
        Ok(())
    }
}
