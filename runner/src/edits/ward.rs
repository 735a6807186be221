//! Runs stored cases on the edited copy, with one edit switched on or none.

use std::sync::{Arc, Mutex};

use culprit_store::{Outcome, Run, RunId};
use rustc_hash::FxHashMap;

use crate::attempt::Refusal;
use crate::attempt::replica::Replica;
use crate::attempt::switch::{Setting, Switches, Tally};
use crate::confirm::bench::Laboratory;
use crate::confirm::rig::Rig;
use crate::confirm::specimen::{Cost, EVERY_EVALUATION, Specimen};
use crate::{Execution, Result};

/// An edited run may come to the edited lines so many times as often as its control, and some more.
const PATIENCE: u64 = 4;
const GRACE_VISITS: u64 = 1_000_000;
const UNPOISONED: &str = "no thread panics while it holds a lock";

pub struct Ward<'a> {
    pub laboratory: &'a Laboratory<'a>,
    replica: Mutex<Replica<'a>>,
    usual: Cost,
    switches: Switches,
    controls: Mutex<FxHashMap<RunId, Option<Arc<Control>>>>,
}

/// A case on the copy with no edit, so that nothing but an edit tells another run from it.
pub struct Control {
    pub run: RunId,
    pub specimen: Specimen,
    pub tally: Tally,
}

/// A case's run with an edit that altered it.
pub struct Altered {
    pub execution: Execution,
    pub tally: Tally,
    pub passes: bool,
}

impl<'a> Ward<'a> {
    /// A cured run may cost as much as a `usual` one.
    pub fn new(laboratory: &'a Laboratory<'a>, replica: Replica<'a>, usual: Cost) -> Self {
        let (switches, controls) = Default::default();
        Self { laboratory, replica: replica.into(), usual, switches, controls }
    }

    /// `None` unless the copy passes or fails on the case as the program did.
    pub fn control(&self, rig: &mut Rig, run: &Run) -> Result<Option<Arc<Control>>> {
        if let Some(known) = self.controls.lock().expect(UNPOISONED).get(&run.id) {
            return Ok(known.clone());
        }
        let found = self.check(rig, run)?.map(Arc::new);
        // Another worker may have checked it meanwhile, and either answer will do.
        Ok(self.controls.lock().expect(UNPOISONED).entry(run.id).or_insert(found).clone())
    }

    fn check(&self, rig: &mut Rig, run: &Run) -> Result<Option<Control>> {
        let Laboratory { checker, rule, .. } = self.laboratory;
        let (invocation, case) = checker.case(run)?;
        let redirected = self.replica.lock().expect(UNPOISONED).redirect((&invocation, case), run);
        let (invocation, case) = match redirected {
            Ok(redirected) => redirected,
            Err(Refusal::Runner(error)) => return Err(error),
            Err(_) => return Ok(None),
        };
        let switch = self.switches.of(rig.executor(&invocation)?)?;
        switch.set(Setting::default())?;
        let mut execution = rig.execute(&invocation, &case.job())?;
        let is_alike = |again: &Run| match rule.judge(run) {
            // The copy has no probes and no lines, so a crash in it has no place.
            Outcome::Failing => rule.judge(again) == Outcome::Failing && again.ending == run.ending,
            outcome => rule.judge(again) == outcome,
        };
        // A cure of a failure that comes and goes would show nothing.
        if rule.judge(run) == Outcome::Failing && is_alike(&execution.record.run) {
            execution = rig.execute(&invocation, &case.job())?;
        }
        let tally = switch.tally()?;
        Ok((tally.is_loaded && is_alike(&execution.record.run)).then(|| Control {
            run: run.id,
            specimen: Specimen::new(invocation, case, execution),
            tally,
        }))
    }

    /// `None` if the edit never applied. Afterwards no edit is switched on.
    pub fn alter(&self, rig: &mut Rig, control: &Control, chosen: u32) -> Result<Option<Altered>> {
        let specimen = &control.specimen;
        let switch = self.switches.of(rig.executor(&specimen.invocation)?)?;
        let most_visits =
            control.tally.visits.saturating_mul(PATIENCE).saturating_add(GRACE_VISITS);
        let is_witness =
            self.laboratory.rule.judge(&specimen.unforced.record.run) == Outcome::Passing;
        switch.set(Setting {
            chosen,
            is_witness,
            most_visits: Some(most_visits),
            ..Setting::default()
        })?;
        let execution = specimen.force(rig, (&[], EVERY_EVALUATION), self.usual)?;
        let tally = switch.tally()?;
        switch.set(Setting::default())?;
        let passes = self.laboratory.rule.judge(&execution.record.run) == Outcome::Passing
            && tally.visits <= most_visits;
        Ok((tally.alterations > 0).then_some(Altered { execution, tally, passes }))
    }
}
