//! Replaying a store's cases to see whether a fix worked. Nothing is stored.

use std::collections::HashMap;
use std::time::Duration;

use culprit_store::{
    Case, Ending, FailureRule, Invocation, Judgement, Modules, Origin, Outcome, Run,
};

use crate::{Error, Execution, Options, Pool, Replayer, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    Fixed,
    StillFailing,
    NewlyFailing,
    StillPassing,
    /// The oracle or CTest declined to judge it, or the program no longer has the test.
    Skipped,
}

pub struct Replayed<'a> {
    pub before: &'a Run,
    pub after: Run,
    pub change: Change,
}

/// The stored runs that can be replayed, each case once.
pub struct Verification<'a> {
    replayer: &'a Replayer<'a>,
    rule: FailureRule,
    batches: Vec<Batch<'a>>,
}

/// The cases that one pool runs.
struct Batch<'a> {
    invocation: Invocation,
    scratch: bool,
    /// For each case, the runs that came of it: one, or those that the program marked.
    cases: Vec<Vec<&'a Run>>,
}

impl<'a> Verification<'a> {
    /// A case that was stored more than once counts as failing if it ever failed.
    pub fn plan(replayer: &'a Replayer, runs: &'a [Run], rule: FailureRule) -> Result<Self> {
        let mut judged: Vec<_> =
            runs.iter().filter(|run| rule.judge(run) != Outcome::Excluded).collect();
        judged.sort_by_key(|run| run.started);
        let mut batches: Vec<Batch> = Vec::new();
        let mut places: HashMap<(usize, &Case, Option<&str>), usize> = HashMap::new();
        for run in judged {
            let Some(replay) = &run.replay else { continue };
            let invocation = replayer.invocation(run)?;
            // These are picked or judged by their names.
            let is_named = invocation.ctest.is_some() || invocation.expect.is_some();
            let number = batch_for(&mut batches, invocation, run.origin == Origin::Explored);
            let cases = &mut batches[number].cases;
            let key = (number, &replay.case, is_named.then_some(run.name.as_str()));
            let place = *places.entry(key).or_insert(cases.len());
            cases.resize_with(cases.len().max(place + 1), Vec::new);
            cases[place].push(run);
        }
        for runs in batches.iter_mut().flat_map(|batch| &mut batch.cases) {
            keep_one_of_each_name(runs, rule);
        }
        Ok(Self { replayer, rule, batches })
    }

    /// How many times a command will be run.
    pub fn executions(&self) -> usize {
        self.batches.iter().map(|batch| batch.cases.len()).sum()
    }

    /// Replays every case, calling `advance` after each.
    pub fn run(
        &self,
        options: &Options,
        workers: Option<usize>,
        timeout: Option<Duration>,
        advance: impl Fn() + Sync,
    ) -> Result<Vec<Replayed<'a>>> {
        let modules = Modules::new();
        let mut replayed = Vec::new();
        for Batch { invocation, scratch, cases } in &self.batches {
            let timeout = timeout.unwrap_or(invocation.timeout);
            let invocation = Invocation { timeout, ..invocation.clone() };
            let options = Options { scratch: *scratch, ..options.clone() };
            let workers = workers.unwrap_or_else(|| Pool::default_workers(&invocation));
            let mut pool = Pool::new(&invocation, &modules, &options, workers.min(cases.len()))?;
            let results = pool.map(cases, |executor, runs| {
                let execution = executor.execute(&self.replayer.case(runs[0])?.job())?;
                // With no dumps, a sanitizer's report or a missing program would pass for a cure.
                let is_blind = !execution.recorded() && invocation.ctest.is_none();
                if is_blind && execution.record.run.ending != Ending::Timeout {
                    return Err(execution.not_instrumented(&invocation));
                }
                advance();
                Ok(self.compare(runs, &execution))
            })?;
            if results.len() < cases.len() {
                return Err(Error::Stopped);
            }
            replayed.extend(results.into_iter().flatten());
        }
        Ok(replayed)
    }

    fn compare(&self, runs: &[&'a Run], execution: &Execution) -> Vec<Replayed<'a>> {
        let mut marked: HashMap<&str, &Run> = HashMap::new();
        for mark in execution.marked.iter().map(|mark| &mark.run) {
            let worst = marked.entry(&mark.name).or_insert(mark);
            if self.fails(mark) && !self.fails(worst) {
                *worst = mark;
            }
        }
        let whole = execution.whole.as_ref().unwrap_or(&execution.record.run);
        let mut replayed: Vec<_> = runs
            .iter()
            .map(|&before| {
                let after = marked.remove(before.name.as_str()).unwrap_or(whole);
                let was_failing = self.rule.judge(before) == Outcome::Failing;
                Replayed { before, after: after.clone(), change: self.change(was_failing, after) }
            })
            .collect();
        // A test that is new, or a crash outside the marks, has no earlier run of its own.
        let mut unmatched: Vec<_> = marked.into_values().filter(|run| self.fails(run)).collect();
        unmatched.sort_by_key(|run| run.started);
        replayed.extend(unmatched.into_iter().map(|after| Replayed {
            before: runs[0],
            after: after.clone(),
            change: Change::NewlyFailing,
        }));
        replayed
    }

    fn change(&self, was_failing: bool, after: &Run) -> Change {
        match (was_failing, self.fails(after)) {
            _ if after.judgement == Some(Judgement::Skipped) => Change::Skipped,
            (true, true) => Change::StillFailing,
            (true, false) => Change::Fixed,
            (false, true) => Change::NewlyFailing,
            (false, false) => Change::StillPassing,
        }
    }

    /// Whatever the rule, a case that used to finish and now hangs or is killed has not passed.
    fn fails(&self, run: &Run) -> bool {
        self.rule.judge(run) != Outcome::Passing
    }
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

/// Keeps the latest that failed, or else the latest.
fn keep_one_of_each_name(runs: &mut Vec<&Run>, rule: FailureRule) {
    runs.reverse();
    runs.sort_by_key(|run| (&run.name, rule.judge(run) != Outcome::Failing));
    runs.dedup_by_key(|run| &run.name);
}
