//! Storing the runs of a suite.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use culprit_format::names::SAMPLE_VARIABLE;
use culprit_store::{
    Case, Conditions, Ending, FailureRule, Invocation, Judgement, Note, Outcome, Record, Run,
    SamplingRate, Writer,
};

use super::naming::{self, is_named};
use super::stored::{note_of, runs_of};
use crate::{Error, Execution, NamedCase, Result, ctest, sanitizers};

/// If this many cases record nothing before any records something, the command never will.
const MAX_SILENT_START: usize = 32;
/// What changes how any C program behaves, besides the sanitizers' options. The rest of the
/// environment is not stored, since it may hold secrets.
const STORED_VARIABLES: [&str; 8] = [
    "LD_LIBRARY_PATH",
    "LD_PRELOAD",
    "LANG",
    "LC_ALL",
    "TZ",
    "GLIBC_TUNABLES",
    "MALLOC_PERTURB_",
    "MALLOC_CHECK_",
];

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
    /// Before the first of its runs started.
    began: SystemTime,
    has_output: bool,
    test: Option<&'a str>,
    /// What the cases inherit.
    sampling: Option<OsString>,
    state: Mutex<State>,
}

struct State {
    tally: Tally,
    /// Whether a run of each name failed: of all runs if a test is named, and otherwise of tests.
    failed: BTreeMap<String, bool>,
    /// Of the failing and of the excluded runs that have a reason.
    explained: [Explained; 2],
    /// The executions that wait for a sign of instrumentation. `None` once there has been one.
    held: Option<Vec<(Execution, Option<Vec<u8>>)>>,
    /// The CTest tests that did not end well, by name.
    troubled_tests: Vec<(String, Case)>,
}

#[derive(Default)]
struct Explained {
    count: usize,
    /// The name and the reason of the one whose name comes first.
    example: Option<(String, String)>,
}

impl<'a> Recorder<'a> {
    pub fn new(writer: &'a Writer, invocation: &'a Invocation, rule: FailureRule) -> Self {
        let state = Mutex::new(State {
            tally: Tally::default(),
            failed: BTreeMap::new(),
            explained: Default::default(),
            held: Some(Vec::new()),
            troubled_tests: Vec::new(),
        });
        Self {
            writer,
            invocation,
            rule,
            began: SystemTime::now(),
            has_output: false,
            test: None,
            sampling: env::var_os(SAMPLE_VARIABLE),
            state,
        }
    }

    /// Also notes what passing runs printed, for executors that keep their output.
    pub fn noting_output(self) -> Self {
        Self { has_output: true, ..self }
    }

    /// Excludes the failing runs that are not of this test.
    pub fn about(self, test: Option<&'a str>) -> Self {
        Self { test, ..self }
    }

    /// A sentence that names the tests that fail, if any do.
    pub fn failing_tests(&self) -> Option<String> {
        let state = self.state();
        let failing: Vec<_> = state.failed.iter().filter(|it| *it.1).map(|it| &**it.0).collect();
        let (count, total) = (failing.len(), state.failed.len());
        let verb = if count == 1 { "fails" } else { "fail" };
        (count > 0).then(|| format!("{count} of {total} tests {verb}: {}", naming::listed(failing)))
    }

    /// Fails unless a run of the test that it is [about](Self::about) was seen, and, with
    /// `must_fail`, failed.
    pub fn check_test(&self, must_fail: bool) -> Result<()> {
        let Some(test) = self.test else { return Ok(()) };
        let others = self.failing_tests().unwrap_or_else(|| "no other test fails".into());
        let state = self.state();
        let named = state.failed.iter().filter(|(name, _)| is_named(name, test));
        match named.map(|(_, failed)| *failed).max() {
            // That nothing was recorded is the news.
            None if state.failed.is_empty() => Ok(()),
            None => Err(naming::unknown(test, state.failed.keys().map(String::as_str))),
            Some(false) if must_fail => {
                Err(naming::refusal(format!("{test:?} does not fail; {others}")))
            }
            Some(_) => Ok(()),
        }
    }

    pub fn tally(&self) -> Tally {
        self.state().tally
    }

    /// Why runs failed or were excluded, where their endings do not say.
    pub fn warnings(&self) -> Vec<String> {
        let state = self.state();
        let warning = |(verb, Explained { count, example }): (&str, &Explained)| {
            let (name, reason) = example.as_ref()?;
            let others = match count - 1 {
                0 => String::new(),
                more => format!(" (`culprit runs` has the reasons of {more} more)"),
            };
            Some(format!("{name:?} {verb}: {reason}{others}"))
        };
        ["fails", "is excluded"].into_iter().zip(&state.explained).filter_map(warning).collect()
    }

    pub fn add(&self, case: &NamedCase, execution: Execution) -> Result<()> {
        let mut state = self.state();
        let fails = |record: &Record| FailureRule::STRICTEST.judge(&record.run) == Outcome::Failing;
        if self.invocation.ctest.is_some() && runs_of(&execution, self.rule).any(fails) {
            let replay = execution.record.run.replay.as_ref();
            state.troubled_tests.extend(replay.map(|it| (case.name.clone(), it.case.clone())));
        }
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
            let id = self.writer.add_invocation(self.invocation)?;
            self.writer.add_conditions(id, self.conditions(), self.began)?;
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
            None => {
                self.writer
                    .add_launches(&ctest::launches(self.invocation, &state.troubled_tests))?;
                Ok(state.tally)
            }
        }
    }

    fn conditions(&self) -> Conditions {
        let names = sanitizers::VARIABLES.iter().chain(&STORED_VARIABLES);
        let mut conditions = Conditions::default();
        conditions.rule = self.rule;
        conditions.variables = names.map(|name| (name.into(), env::var_os(name))).collect();
        conditions
    }

    fn store(&self, mut execution: Execution, input: Option<&[u8]>) -> Result<()> {
        // It says nothing about the program. A CTest test keeps the verdict that CTest gave it.
        let is_silent = !execution.recorded() && self.invocation.ctest.is_none();
        if is_silent && execution.record.run.ending != Ending::Timeout {
            execution.record.run.judgement = Some(Judgement::Skipped);
        }
        for record in runs_of(&execution, self.rule) {
            let set_aside = self.sift(record);
            let record = set_aside.as_ref().unwrap_or(record);
            let (outcome, ending) = (self.rule.judge(&record.run), record.run.ending);
            let is_silent = record.run.modules.is_empty();
            self.writer
                .add_sampled(record, input, self.rate_of(&record.run))
                .map_err(Error::Store)?;
            let mut note = note_of(&execution, &record.run, self.rule);
            if set_aside.is_some() {
                note.reason = Some("it fails too, but --test names another".into());
            }
            note.printed.take_if(|_| !self.has_output || self.invocation.ctest.is_some());
            if note != Note::default() {
                self.writer.add_note(record.run.id, &note)?;
            }
            let State { tally, explained, .. } = &mut *self.state();
            if let Some(reason) = note.reason {
                let alike = &mut explained[usize::from(outcome == Outcome::Excluded)];
                alike.count += 1;
                let named = (record.run.name.clone(), reason);
                alike.example = alike.example.take().into_iter().chain([named]).min();
            }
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

    fn rate_of(&self, run: &Run) -> SamplingRate {
        let own = run.replay.iter().flat_map(|replay| &replay.case.env);
        let own = own.rev().find(|(name, _)| name == SAMPLE_VARIABLE).map(|(_, value)| value);
        let setting = own.or(self.sampling.as_ref()).and_then(|setting| setting.to_str());
        // The runtime reads plain decimals only.
        let is_decimal = |text: &&str| text.bytes().all(|it| it.is_ascii_digit() || it == b'.');
        let share = setting.map(str::trim).filter(is_decimal).and_then(|text| text.parse().ok());
        share.and_then(SamplingRate::new).unwrap_or_default()
    }

    /// Notes how a test fared. Gives what to store in its place, if it fails and another is named.
    fn sift(&self, record: &Record) -> Option<Record> {
        let Run { name, ending, .. } = &record.run;
        let fails = self.rule.judge(&record.run) == Outcome::Failing;
        let is_test = record.run.is_test() || matches!(ending, Ending::Marked { .. });
        if is_test || self.test.is_some() || self.invocation.ctest.is_some() {
            *self.state().failed.entry(name.clone()).or_default() |= fails;
        }
        self.test.filter(|test| fails && !is_named(name, test))?;
        let run = Run { judgement: Some(Judgement::Skipped), ..record.run.clone() };
        Some(Record { run, ..record.clone() })
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
