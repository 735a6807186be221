//! Reruns stored cases, since only those that still run as they did can be experimented on.

use std::ffi::OsString;
use std::sync::atomic::{AtomicBool, Ordering};

use culprit_analyzer::{Plan, Signature};
use culprit_store::{Invocation, Origin, Outcome, Run, Snapshot};

use super::bench::{FAILING_TRIED, Specimen};
use super::rig::{Rig, share_out};
use super::witnesses::Witness;
use crate::{Execution, NamedCase, Replayer, Result, Suite, Target};

/// More failures than are tried stand by, for predicates that hold in only some.
const FAILING_CHECKED: usize = 2 * FAILING_TRIED;

/// Finds the stored runs that still run as they did.
pub struct Checker<'a> {
    snapshot: &'a Snapshot,
    replayer: Replayer<'a>,
    /// In place of the stored command, unless it is empty.
    command: &'a [OsString],
    rebuilt: AtomicBool,
}

impl<'a> Checker<'a> {
    pub fn new(snapshot: &'a Snapshot, replayer: Replayer<'a>, command: &'a [OsString]) -> Self {
        Self { snapshot, replayer, command, rebuilt: AtomicBool::new(false) }
    }

    /// Whether any run showed code that the store does not know.
    pub fn saw_another_build(&self) -> bool {
        self.rebuilt.load(Ordering::Relaxed)
    }

    /// A bug's first case that can be rerun, the user's own before any made-up one.
    pub fn first_case(&self, plan: &Plan) -> Option<(Invocation, NamedCase)> {
        let replayable = plan.failures.iter().filter(|run| run.replay.is_some());
        let run = replayable.min_by_key(|run| run.origin == Origin::Explored)?;
        Some((self.replayer.invocation(run).ok()?, self.replayer.case(run).ok()?))
    }

    fn is_as_stored(&self, run: &Run, execution: &Execution) -> bool {
        let (rule, again) = (self.snapshot.rule(), &execution.record);
        if !again.units.iter().all(|unit| self.snapshot.units().contains_key(&unit.unit)) {
            self.rebuilt.store(true, Ordering::Relaxed);
            return false;
        }
        rule.judge(&again.run) == rule.judge(run)
            && (rule.judge(run) == Outcome::Passing
                || Signature::of(&again.run) == Signature::of(run))
    }

    fn specimen(&self, rig: &mut Rig, run: &Run) -> Result<Option<Specimen>> {
        let (invocation, case) = (self.replayer.invocation(run)?, self.replayer.case(run)?);
        Specimen::check(rig, invocation, case, |execution| self.is_as_stored(run, execution))
    }

    pub fn witness<'w>(&self, rig: &mut Rig, witness: &'w Witness) -> Result<Option<&'w Specimen>> {
        if witness.specimen.get().is_none() {
            // Another worker may have checked it meanwhile, and either answer will do.
            let _ = witness.specimen.set(self.specimen(rig, &witness.run)?);
        }
        Ok(witness.specimen.get().and_then(Option::as_ref))
    }

    pub fn specimens(&self, rigs: &mut [Rig], runs: &[&Run]) -> Result<Vec<(usize, Specimen)>> {
        let checked = share_out(rigs, runs, |rig, run| self.specimen(rig, run))?;
        Ok(checked.into_iter().filter_map(|(index, specimen)| Some((index, specimen?))).collect())
    }

    /// A bug's reliable failures, each with its index in the plan.
    pub fn failures(&self, rigs: &mut [Rig], plan: &Plan) -> Result<Vec<(usize, Specimen)>> {
        let replayable: Vec<usize> = (0..plan.failures.len())
            .filter(|&index| plan.failures[index].replay.is_some())
            .collect();
        if replayable.is_empty() && !self.command.is_empty() {
            // The runs came from the field, so the command has to fail by itself.
            let suite = Suite::new(&Target { command: self.command.into(), ..Target::default() })?;
            let as_stored = |execution: &Execution| self.is_as_stored(&plan.failures[0], execution);
            let specimen =
                Specimen::check(&mut rigs[0], suite.invocation, suite.cases[0].load()?, as_stored)?;
            return Ok(specimen.map(|specimen| (0, specimen)).into_iter().collect());
        }
        // Every other one first, so that the first few differ as much as they can.
        let mut chosen = spread(&replayable, FAILING_CHECKED);
        chosen = [0, 2, 1, 3]
            .iter()
            .flat_map(|&start| chosen.iter().copied().skip(start).step_by(4))
            .collect();
        let runs: Vec<&Run> = chosen.iter().map(|&index| &plan.failures[index]).collect();
        Ok(self
            .specimens(rigs, &runs)?
            .into_iter()
            .map(|(nth, specimen)| (chosen[nth], specimen))
            .collect())
    }
}

/// At most `count` of the items, evenly spaced from the first.
pub fn spread<T: Copy>(items: &[T], count: usize) -> Vec<T> {
    let count = count.min(items.len());
    (0..count).map(|nth| items[nth * items.len() / count]).collect()
}
