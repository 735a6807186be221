//! Choosing the cases to replay, and replaying them.

use std::collections::HashMap;
use std::time::Duration;

use culprit_store::{Case, FailureRule, Invocation, Modules, Origin, Run};

use super::checked::{Checked, Replayed};
use super::history::{History, failed};
use super::replaying::{Replaying, StoredCase};
use super::sandboxed::doubt_fixes;
use crate::ctest::{Plan, Selection};
use crate::program::Program;
use crate::sanitizers::Tools;
use crate::{Error, Options, Pool, Replayer, Result, Setup};

/// The stored runs that can be replayed, each case once.
pub struct Verification<'a> {
    replayer: &'a Replayer<'a>,
    batches: Vec<Batch<'a>>,
    excluded: usize,
}

/// How to replay. `None` leaves the choice to the store or to the defaults.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Checking {
    pub workers: Option<usize>,
    pub timeout: Option<Duration>,
    /// How often to try a case whose result is in doubt.
    pub tries: Option<u32>,
}

/// The cases that one pool runs.
struct Batch<'a> {
    invocation: Invocation,
    scratch: bool,
    cases: Vec<StoredCase<'a>>,
}

impl<'a> Verification<'a> {
    /// A case that was stored more than once counts as failing if it ever failed. It is judged by
    /// the rule that it was last stored under, or by `rule` if the store does not say.
    pub fn plan(replayer: &'a Replayer, runs: &'a [Run], rule: FailureRule) -> Result<Self> {
        let notes = replayer.notes()?;
        let mut runs: Vec<_> = runs.iter().filter(|run| run.replay.is_some()).collect();
        runs.sort_by_key(|run| run.started);
        let mut batches: Vec<Batch> = Vec::new();
        let mut places: HashMap<(usize, Case, Option<&str>), usize> = HashMap::new();
        let mut groups: Vec<(usize, Vec<&Run>)> = Vec::new();
        for run in runs {
            let invocation = replayer.invocation(run)?;
            let mut case = replayer.case_as_judged(run)?;
            if invocation.ctest.is_some() {
                case.args = Selection::of(&run.name, &case).arguments();
            }
            // The expected file is found by the name.
            let name = invocation.expect.is_some().then_some(run.name.as_str());
            let number = batch_for(&mut batches, invocation, run.origin == Origin::Explored);
            let place = *places.entry((number, case, name)).or_insert_with(|| {
                groups.push((number, Vec::new()));
                groups.len() - 1
            });
            groups[place].1.push(run);
        }
        let mut excluded = 0;
        for (number, runs) in groups {
            let Batch { invocation, cases, scratch } = &mut batches[number];
            let latest = runs.last().and_then(|run| notes.conditions(run));
            let rule = latest.map_or(rule, |conditions| conditions.rule);
            let histories = History::all(&runs, invocation, rule, replayer)?;
            if histories.is_empty() {
                let was_cut =
                    |run: &&Run| failed(run, invocation, FailureRule::STRICTEST).is_some();
                excluded += usize::from(!*scratch && runs.iter().any(was_cut));
            } else {
                cases.push(StoredCase { rule, histories });
            }
        }
        batches.retain(|batch| !batch.cases.is_empty());
        Ok(Self { replayer, batches, excluded })
    }

    /// How many cases will be run.
    pub fn executions(&self) -> usize {
        self.batches.iter().map(|batch| batch.cases.len()).sum()
    }

    /// How many of the user's cases are left out, because they timed out or were killed.
    pub fn excluded(&self) -> usize {
        self.excluded
    }

    /// As [`Self::check`], in outline.
    pub fn run(
        &self,
        options: &Options,
        workers: Option<usize>,
        timeout: Option<Duration>,
        advance: impl Fn() + Sync,
    ) -> Result<Vec<Replayed<'a>>> {
        let checked = self.check(
            &options.clone().into(),
            &Checking { workers, timeout, tries: None },
            advance,
        )?;
        Ok(checked.into_iter().map(Replayed::from).collect())
    }

    /// Whether any case is made up, and so is replayed in a sandbox.
    pub fn needs_sandbox(&self) -> bool {
        self.batches.iter().any(|batch| batch.scratch)
    }

    /// Replays every case, calling `advance` after each.
    pub fn check(
        &self,
        setup: &Setup,
        checking: &Checking,
        advance: impl Fn() + Sync,
    ) -> Result<Vec<Checked<'a>>> {
        let modules = Modules::new();
        let mut checked = Vec::new();
        for Batch { invocation, scratch, cases } in &self.batches {
            let timeout = checking.timeout.unwrap_or(invocation.timeout);
            let invocation = Invocation { timeout, ..invocation.clone() };
            let mut setup = setup.clone();
            (setup.options.scratch, setup.options.keep_output) = (*scratch, true);
            let workers = checking.workers.unwrap_or_else(|| Pool::default_workers(&invocation));
            // As under `run`: a program's tests may share its files.
            let has_tests = cases.iter().any(|case| case.histories[0].run.is_test());
            let is_parallel = workers > 1 && !has_tests && is_independent(&invocation);
            let workers = if is_parallel { workers } else { 1 };
            let mut pool =
                Pool::with_setup(&invocation, &modules, &setup, workers.min(cases.len()))?;
            let program =
                Program::find("the command", &invocation.command[0], &invocation.directory)?;
            let tools = Tools::of(&program.path);
            let results = pool.map(cases, |executor, case| {
                let replay = Replaying { invocation: &invocation, tools, modules: &modules, case };
                replay.check(self.replayer, executor, checking.tries).inspect(|_| advance())
            })?;
            if results.len() < cases.len() {
                return Err(Error::Stopped);
            }
            checked.extend(results.into_iter().flatten());
        }
        if self.needs_sandbox() {
            doubt_fixes(&mut checked, self.replayer, setup)?;
        }
        Ok(checked)
    }
}

/// Whether its cases may run beside each other. CTest's may share a fixture or a lock.
fn is_independent(invocation: &Invocation) -> bool {
    invocation.ctest.is_none()
        || Plan::of(&invocation.directory, &invocation.command).is_ok_and(|plan| plan.independent)
}

/// Invocations that differ only in their timeout share a batch, which gets the longest.
fn batch_for(batches: &mut Vec<Batch>, mut invocation: Invocation, scratch: bool) -> usize {
    let timeout = invocation.timeout;
    for (number, batch) in batches.iter_mut().enumerate() {
        invocation.timeout = batch.invocation.timeout;
        if batch.invocation == invocation && batch.scratch == scratch {
            batch.invocation.timeout = timeout.max(invocation.timeout);
            return number;
        }
    }
    batches.push(Batch {
        invocation: Invocation { timeout, ..invocation },
        scratch,
        cases: Vec::new(),
    });
    batches.len() - 1
}
