//! Which run a question is about, and which passing run it is compared with.

use std::collections::HashMap;
use std::ffi::OsString;
use std::time::{Duration, Instant};

use culprit_analyzer::Signature;
use culprit_store::{
    Bits, Ending, FailureRule, Modules, Observations, Origin, Outcome, Record, Run, Snapshot,
};

use super::error::Unanswered;
use super::tracer::Subject;
use crate::execute::{Execution, Setup};
use crate::pool::Pool;
use crate::replay::Replayer;
use crate::suite::naming::{is_named, unknown};
use crate::suite::{CaseSource, Suite};

/// How long a program's other tests are run, for each thing that is to be learnt from them.
pub const PATIENCE: Duration = Duration::from_secs(10);
/// How many stored passing inputs are read in search of the nearest.
const MAX_NEIGHBOURS: usize = 2000;
/// A passing input that shares less than this with the failing one says little about it.
const LEAST_LIKENESS: f64 = 0.5;

/// Whether a run is worth asking about. One that plainly goes wrong needs no rule to say so.
pub fn went_wrong(run: &Run, rule: FailureRule) -> bool {
    match rule.judge(run) {
        Outcome::Failing => true,
        _ => run.judgement.is_none() && matches!(run.ending, Ending::Exit(1..) | Ending::Timeout),
    }
}

/// The first of a suite's cases that fails, or else that goes wrong, or else the first.
pub fn from_suite(
    suite: &Suite,
    name: Option<&str>,
    rule: FailureRule,
    setup: &Setup,
) -> Result<(Subject, Execution), Unanswered> {
    let mut fallback = None;
    for source in suite.cases.iter().filter(|it| name.is_none_or(|name| is_named(it.name(), name)))
    {
        let subject = Subject {
            invocation: suite.invocation.clone(),
            case: source.load()?,
            is_made_up: false,
        };
        let plain = subject.run(setup)?;
        if rule.judge(&plain.record.run) == Outcome::Failing {
            return Ok((subject, plain));
        }
        let is_wrong = |plain: &Execution| went_wrong(&plain.record.run, rule);
        if fallback.as_ref().is_none_or(|(_, earlier)| is_wrong(&plain) && !is_wrong(earlier)) {
            fallback = Some((subject, plain));
        }
    }
    let names = suite.cases.iter().map(CaseSource::name);
    fallback.ok_or_else(|| unknown(name.unwrap_or_default(), names).into())
}

/// Of a suite of tests, the passing one that does most of what the `failing` one did, and least else.
pub fn nearest_test(
    suite: &Suite,
    failing: &Execution,
    rule: FailureRule,
    setup: &Setup,
) -> crate::Result<Option<Subject>> {
    if !suite.is_of_tests() || !went_wrong(&failing.record.run, rule) {
        return Ok(None);
    }
    let mut setup = setup.clone();
    setup.options.stop = setup.options.stop.with_deadline(Instant::now() + PATIENCE);
    let mut pool = Pool::with_setup(&suite.invocation, &Modules::new(), &setup, 1)?;
    let others: Vec<_> =
        suite.cases.iter().filter(|it| it.name() != failing.record.run.name).collect();
    let likenesses = pool.map(&others, |executor, source| {
        let Execution { record, .. } = executor.execute(&source.load()?.job())?;
        let passes = rule.judge(&record.run) == Outcome::Passing;
        Ok(if passes { shared_coverage(&failing.record, &record) } else { 0.0 })
    })?;
    let nearest = others.into_iter().zip(likenesses).rev().max_by(|a, b| a.1.total_cmp(&b.1));
    let Some((source, _)) = nearest.filter(|(_, likeness)| *likeness > 0.0) else {
        return Ok(None);
    };
    Ok(Some(Subject {
        invocation: suite.invocation.clone(),
        case: source.load()?,
        is_made_up: false,
    }))
}

/// Of the outcomes that either run had, the share that both had.
fn shared_coverage(first: &Record, second: &Record) -> f64 {
    let shared_with_second = |own: &Observations| {
        let other =
            &second.units[second.units.binary_search_by_key(&own.unit, |it| it.unit).ok()?];
        Some(own.outcomes.iter().filter(|it| other.outcomes.binary_search(it).is_ok()).count())
    };
    let shared: usize = first.units.iter().filter_map(shared_with_second).sum();
    let all: usize = first.units.iter().chain(&second.units).map(|it| it.outcomes.len()).sum();
    shared as f64 / (all - shared).max(1) as f64
}

/// The runs of a store that can be run again.
pub struct Stored<'a> {
    snapshot: &'a Snapshot,
    runs: Vec<Run>,
    replayer: Replayer<'a>,
}

impl<'a> Stored<'a> {
    /// A `command` that is not empty replaces the stored one.
    pub fn new(snapshot: &'a Snapshot, command: &[OsString]) -> Result<Self, Unanswered> {
        let runs = snapshot.runs()?;
        Ok(Self { snapshot, replayer: Replayer::new(snapshot, &runs, command), runs })
    }

    fn subject(&self, run: &Run) -> crate::Result<Subject> {
        let (invocation, case) = (self.replayer.invocation(run)?, self.replayer.case(run)?);
        Ok(Subject { invocation, case, is_made_up: run.origin == Origin::Explored })
    }

    /// The latest run of that name, or else the one whose id starts so.
    pub fn named(&self, name: &str) -> Result<Subject, Unanswered> {
        if let Some(run) = self
            .runs
            .iter()
            .filter(|run| is_named(&run.name, name))
            .max_by_key(|run| (run.name == name, run.started))
        {
            return Ok(self.subject(run)?);
        }
        let mut runs = self.runs.iter().filter(|run| run.id.to_string().starts_with(name));
        match (runs.next(), runs.next()) {
            (Some(run), None) => Ok(self.subject(run)?),
            (Some(_), Some(_)) => Err(Unanswered::AmbiguousRun(name.into())),
            (None, _) => Err(Unanswered::UnknownRun(name.into())),
        }
    }

    /// Of the commonest kind of failure, the user's own smallest case. With `or_any` and no failure,
    /// the latest run.
    pub fn leading(&self, or_any: bool) -> Result<Subject, Unanswered> {
        let replayable = || self.runs.iter().filter(|run| run.replay.is_some());
        let failing =
            || replayable().filter(|run| self.snapshot.rule().judge(run) == Outcome::Failing);
        let mut counts = HashMap::<Signature, (usize, usize)>::new();
        for run in failing() {
            let (own, all) = counts.entry(Signature::of(run)).or_default();
            (*own, *all) = (*own + usize::from(run.origin != Origin::Explored), *all + 1);
        }
        let merit = |run: &&Run| {
            let input = run.replay.as_ref().and_then(|replay| replay.case.input.as_ref());
            let smallness =
                std::cmp::Reverse((input.map_or(0, |input| input.length), run.name.clone()));
            (counts[&Signature::of(run)], run.origin != Origin::Explored, smallness)
        };
        let latest = || replayable().max_by_key(|run| run.started).filter(|_| or_any);
        let what = if or_any { "run" } else { "failing run" };
        let run =
            failing().max_by_key(merit).or_else(latest).ok_or(Unanswered::NothingStored(what))?;
        Ok(self.subject(run)?)
    }

    /// The passing run of the same command whose input is most like the subject's. A test has no
    /// input, so its neighbour is the one whose coverage is.
    pub fn neighbour(&self, subject: &Subject) -> Option<Subject> {
        if subject.case.case.is_test() || subject.invocation.ctest.is_some() {
            return self.nearest_test(subject);
        }
        let input = subject.case.input.as_deref()?;
        let is_alike = |run: &&Run| {
            let Some(replay) = &run.replay else { return false };
            let stored = self.snapshot.invocation(replay.invocation);
            self.snapshot.rule().judge(run) == Outcome::Passing
                && replay.case.args == subject.case.case.args
                && stored.is_some_and(|it| {
                    (&it.command, &it.directory)
                        == (&subject.invocation.command, &subject.invocation.directory)
                })
        };
        let mut inputs: Vec<_> = self
            .runs
            .iter()
            .filter(is_alike)
            .filter_map(|run| Some((run, run.replay.as_ref()?.case.input.as_ref()?)))
            .collect();
        inputs.sort_by_key(|(_, other)| (other.length.abs_diff(input.len() as u64), other.digest));
        let likenesses =
            inputs.into_iter().take(MAX_NEIGHBOURS).rev().filter_map(|(run, other)| {
                Some((run, likeness(input, &self.snapshot.input(other).ok()?)))
            });
        let (run, likeness) = likenesses.max_by(|a, b| a.1.total_cmp(&b.1))?;
        self.subject(run).ok().filter(|_| likeness >= LEAST_LIKENESS)
    }

    fn nearest_test(&self, subject: &Subject) -> Option<Subject> {
        let outcome = |record: &Record| self.snapshot.rule().judge(&record.run);
        let is_in_suite = |record: &Record| {
            let stored =
                record.run.replay.as_ref().and_then(|it| self.snapshot.invocation(it.invocation));
            stored.is_some_and(|it| it.directory == subject.invocation.directory)
        };
        let records = || {
            let parts = self
                .snapshot
                .parts()
                .iter()
                .filter_map(|part| part.records(&Bits::full(part.run_count())).ok());
            parts.flatten().filter(is_in_suite)
        };
        let is_own =
            |it: &Record| it.run.name == subject.case.name && outcome(it) != Outcome::Passing;
        let own = records().filter(is_own).max_by_key(|record| record.run.started)?;
        let passing =
            records().filter(|it| outcome(it) == Outcome::Passing && it.run.name != own.run.name);
        let likenesses = passing.map(|record| (shared_coverage(&own, &record), record.run));
        let (likeness, run) =
            likenesses.max_by(|a, b| a.0.total_cmp(&b.0).then(b.1.name.cmp(&a.1.name)))?;
        self.subject(&run).ok().filter(|_| likeness > 0.0)
    }
}

/// The share of the longer input that the other has too, at the same distance from either end.
fn likeness(first: &[u8], second: &[u8]) -> f64 {
    let pairs = first.iter().zip(second);
    let (in_place, start) =
        (pairs.clone().filter(|(a, b)| a == b).count(), pairs.take_while(|(a, b)| a == b).count());
    let ends = first[start..].iter().rev().zip(second[start..].iter().rev());
    let shared = in_place.max(start + ends.take_while(|(a, b)| a == b).count());
    shared as f64 / first.len().max(second.len()).max(1) as f64
}
