//! Storing the runs of a suite.

use std::sync::{Mutex, MutexGuard, PoisonError};

use culprit_store::{Ending, FailureRule, Invocation, Judgement, Outcome, Record, Writer};

use crate::{Error, Execution, NamedCase, Result};

/// If this many cases record nothing before any records something, the command never will.
const MAX_SILENT_START: usize = 32;

/// How many runs were stored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub passing: usize,
    pub failing: usize,
    pub excluded: usize,
    /// Of the excluded.
    pub timed_out: usize,
    /// Of the passing.
    pub nonzero_exits: usize,
    /// Those in which no instrumented process ran.
    pub silent: usize,
}

impl Tally {
    pub fn total(&self) -> usize {
        self.passing + self.failing + self.excluded
    }
}

/// Stores executions from any number of workers, and nothing for a command that is not instrumented.
pub struct Recorder<'a> {
    writer: &'a Writer,
    invocation: &'a Invocation,
    rule: FailureRule,
    state: Mutex<State>,
}

struct State {
    tally: Tally,
    /// The executions that wait for a sign of instrumentation. `None` once there has been one.
    held: Option<Vec<(Execution, Option<Vec<u8>>)>>,
}

impl<'a> Recorder<'a> {
    pub fn new(writer: &'a Writer, invocation: &'a Invocation, rule: FailureRule) -> Self {
        let state = Mutex::new(State { tally: Tally::default(), held: Some(Vec::new()) });
        Self { writer, invocation, rule, state }
    }

    pub fn tally(&self) -> Tally {
        self.state().tally
    }

    pub fn add(&self, case: &NamedCase, execution: Execution) -> Result<()> {
        let mut state = self.state();
        if let Some(held) = state.held.as_mut().filter(|_| !execution.recorded()) {
            held.push((execution, case.input.clone()));
            let is_hopeless = held.len() >= MAX_SILENT_START && self.invocation.ctest.is_none();
            return if is_hopeless {
                Err(held[0].0.not_instrumented(self.invocation))
            } else {
                Ok(())
            };
        }
        let held = state.held.take();
        if held.is_some() {
            self.writer.add_invocation(self.invocation.clone())?;
        }
        drop(state);
        for (execution, input) in held.into_iter().flatten() {
            self.store(execution, input.as_deref())?;
        }
        self.store(execution, case.input.as_deref())
    }

    /// Fails if cases ran and none of them recorded anything.
    pub fn finish(self) -> Result<Tally> {
        let state = self.state();
        match state.held.iter().flatten().next() {
            Some((execution, _)) => Err(execution.not_instrumented(self.invocation)),
            None => Ok(state.tally),
        }
    }

    fn store(&self, execution: Execution, input: Option<&[u8]>) -> Result<()> {
        for record in self.runs_of(execution) {
            let (outcome, ending) = (self.rule.judge(&record.run), record.run.ending);
            let is_silent = record.run.modules.is_empty();
            self.writer.add(record, input).map_err(Error::Store)?;
            let tally = &mut self.state().tally;
            tally.silent += usize::from(is_silent);
            match outcome {
                Outcome::Failing => tally.failing += 1,
                Outcome::Passing => {
                    tally.passing += 1;
                    tally.nonzero_exits += usize::from(matches!(ending, Ending::Exit(1..)));
                }
                Outcome::Excluded => {
                    tally.excluded += 1;
                    tally.timed_out += usize::from(ending == Ending::Timeout);
                }
            }
        }
        Ok(())
    }

    /// The marked runs, and the command as a whole if it has none or they miss its failure.
    fn runs_of(&self, execution: Execution) -> Vec<Record> {
        let is_silent = !execution.recorded();
        let Execution { mut record, mut marked, .. } = execution;
        // It says nothing about the program. A CTest test keeps the verdict that CTest gave it.
        if is_silent && self.invocation.ctest.is_none() && record.run.ending != Ending::Timeout {
            record.run.judgement = Some(Judgement::Skipped);
        }
        let fails = |record: &Record| self.rule.judge(&record.run) == Outcome::Failing;
        let explains =
            |mark: &Record| fails(mark) && (record.run.crash.is_none() || mark.run.crash.is_some());
        if marked.is_empty() || fails(&record) && !marked.iter().any(explains) {
            marked.push(record);
        }
        marked
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
