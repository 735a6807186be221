//! Reruns stored cases, since only those that still run as they did can be experimented on.

use std::ffi::OsString;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use culprit_analyzer::{Plan, Signature};
use culprit_store::{Invocation, Origin, Outcome, Run, RunId, Snapshot};
use rustc_hash::FxHashMap;

use super::rig::{Rig, share_out};
use super::specimen::{Indexed, Specimen};
use crate::{Execution, NamedCase, Replayer, Result, Suite, Target};

/// How many failing inputs a change is tried on.
pub const FAILING_TRIED: usize = 8;
/// More failures than are tried stand by, for predicates that hold in only some.
const FAILING_CHECKED: usize = 2 * FAILING_TRIED;
/// How often a failure must recur before a cure of it is believed. A passing case is run again
/// only when a change seems to alter it.
const RECURRENCES: usize = 3;
const UNPOISONED: &str = "no thread panics while it holds a lock";

/// Finds the stored runs that still run as they did, and checks each only once.
pub struct Checker<'a> {
    snapshot: &'a Snapshot,
    replayer: Replayer<'a>,
    /// In place of the stored command, unless it is empty.
    command: &'a [OsString],
    rebuilt: AtomicBool,
    checked: Mutex<FxHashMap<RunId, Option<Arc<Specimen>>>>,
}

impl<'a> Checker<'a> {
    pub fn new(snapshot: &'a Snapshot, replayer: Replayer<'a>, command: &'a [OsString]) -> Self {
        Self { snapshot, replayer, command, rebuilt: false.into(), checked: Mutex::default() }
    }

    /// Whether any run showed code that the store does not know.
    pub fn saw_another_build(&self) -> bool {
        self.rebuilt.load(Ordering::Relaxed)
    }

    pub fn can_repeat(&self, plan: &Plan) -> bool {
        !self.command.is_empty() || plan.failures.iter().any(|run| run.replay.is_some())
    }

    /// A bug's first case that can be rerun, the user's own before any made-up one.
    pub fn first_case(&self, plan: &Plan) -> Option<(Invocation, NamedCase)> {
        let replayable = plan.failures.iter().filter(|run| run.replay.is_some());
        let run = replayable.min_by_key(|run| run.origin == Origin::Explored)?;
        self.case(run).ok()
    }

    pub fn case(&self, run: &Run) -> Result<(Invocation, NamedCase)> {
        if run.replay.is_none() {
            // The run came from the field, so the command has to fail by itself.
            let suite = Suite::new(&Target { command: self.command.into(), ..Target::default() })?;
            return Ok((suite.invocation, suite.cases[0].load()?));
        }
        Ok((self.replayer.invocation(run)?, self.replayer.case(run)?))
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

    /// `None` if the case no longer runs as stored.
    pub fn specimen(&self, rig: &mut Rig, run: &Run) -> Result<Option<Arc<Specimen>>> {
        if let Some(known) = self.checked.lock().expect(UNPOISONED).get(&run.id) {
            return Ok(known.clone());
        }
        let passes = self.snapshot.rule().judge(run) == Outcome::Passing;
        let times = if passes { 1 } else { RECURRENCES };
        let found = Specimen::check(rig, self.case(run)?, times, |it| self.is_as_stored(run, it))?;
        // Another worker may have checked it meanwhile, and either answer will do.
        let mut checked = self.checked.lock().expect(UNPOISONED);
        Ok(checked.entry(run.id).or_insert(found.map(Arc::new)).clone())
    }

    pub fn specimens(&self, rigs: &mut [Rig], runs: &[&Run]) -> Result<Vec<Indexed>> {
        let checked = share_out(rigs, runs, |rig, run| self.specimen(rig, run))?;
        Ok(checked.into_iter().filter_map(|(index, specimen)| Some((index, specimen?))).collect())
    }

    /// A bug's reliable failures, each with its index in the plan.
    pub fn failures(&self, rigs: &mut [Rig], plan: &Plan) -> Result<Vec<Indexed>> {
        let mut replayable: Vec<usize> = (0..plan.failures.len())
            .filter(|&index| plan.failures[index].replay.is_some())
            .collect();
        if replayable.is_empty() && !self.command.is_empty() {
            replayable.push(0);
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
