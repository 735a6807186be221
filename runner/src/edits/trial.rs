//! The trial of a family of edits. Most cure nothing, and cost one run.

use std::sync::Arc;

use culprit_store::{EditCure, Run, Trial};

use super::draft::Target;
use super::ward::{Altered, Control, Ward};
use super::weave::Numbered;
use crate::Result;
use crate::confirm::rig::Rig;

/// An edit that leaves so many failures, or changes so many passing cases, is not the fix.
const STRIKES: u32 = 2;
/// A guard that saves a passing run no more visits than these may still be the fix.
const FEW_VISITS: u64 = 64;

/// The cases on which the edits of one statement are tried.
pub struct Hearing<'a> {
    pub ward: &'a Ward<'a>,
    pub target: &'a Target<'a>,
    /// The target's index.
    pub slot: usize,
    pub failing: &'a [Arc<Control>],
    /// Stored runs that reach the statement.
    pub passing: Vec<&'a Run>,
}

impl Hearing<'_> {
    /// The family's best cure, if it has one.
    pub fn try_family(&self, rig: &mut Rig, family: &[Numbered]) -> Result<Option<EditCure>> {
        let Some(first) = self.failing.iter().find(|it| it.tally.reached[self.slot]) else {
            return Ok(None);
        };
        let flaws = |cure: &EditCure| {
            cure.trial.failing_tried - cure.trial.cured + cure.trial.passing_changed
        };
        let mut best: Option<EditCure> = None;
        for &edit in family {
            let Some(altered) = self.ward.alter(rig, first, edit.0)? else { break };
            if altered.passes {
                let cure = self.try_cure(rig, edit, first, &altered)?;
                best = best.into_iter().chain([cure]).min_by_key(flaws);
            }
            if best.as_ref().is_some_and(|cure| flaws(cure) == 0) {
                break;
            }
        }
        Ok(best)
    }

    fn try_cure(
        &self,
        rig: &mut Rig,
        (number, edit): Numbered,
        first: &Control,
        cured: &Altered,
    ) -> Result<EditCure> {
        let mut trial = Trial { failing_tried: 1, cured: 1, ..Trial::default() };
        for control in self.failing.iter().filter(|it| it.run != first.run) {
            if trial.failing_tried - trial.cured == STRIKES {
                break;
            }
            trial.failing_tried += 1;
            if control.tally.reached[self.slot] {
                let altered = self.ward.alter(rig, control, number)?;
                trial.cured += u32::from(altered.is_some_and(|it| it.passes));
            }
        }
        let (mut spared, mut diverted) = (0, 0);
        for run in &self.passing {
            if trial.failing_tried - trial.cured == STRIKES || trial.passing_changed == STRIKES {
                break;
            }
            let control = self.ward.control(rig, run)?;
            let Some(control) = control.filter(|it| it.tally.reached[self.slot]) else { continue };
            let Some(altered) = self.ward.alter(rig, &control, number)? else {
                spared += 1;
                continue;
            };
            if let Some(is_same) = control.specimen.behaves_as_before(rig, &altered.execution)? {
                trial.passing_tried += 1;
                // It has become a smaller input, which prints the same only by luck.
                let is_shrunk = 2 * altered.tally.visits + FEW_VISITS < control.tally.visits;
                trial.passing_changed += u32::from(!is_same || !altered.passes || is_shrunk);
                diverted += u32::from(altered.tally.reached != control.tally.reached);
            }
        }
        let ran =
            first.tally.reached.iter().zip(cured.tally.reached).filter(|(before, _)| **before);
        let kept = ran.clone().filter(|(_, after)| *after).count() as f32 / ran.count() as f32;
        Ok(EditCure {
            file: self.target.site.file.clone(),
            line: self.target.site.line,
            kind: edit.kind,
            before: self.target.slot.shown.clone(),
            after: edit.shown.clone(),
            trial,
            spared,
            diverted,
            kept,
            onset: cured.tally.onset,
        })
    }
}
