//! Which stored run a question is about, and which passing one it is compared with.

use std::collections::HashMap;
use std::ffi::OsString;

use culprit_analyzer::Signature;
use culprit_store::{Bits, Origin, Outcome, Record, Run, Snapshot};

use super::choice::shared_coverage;
use super::error::Unanswered;
use super::tracer::Subject;
use crate::replay::Replayer;
use crate::suite::naming::is_named;

/// How many stored passing inputs are read in search of the nearest.
const MAX_NEIGHBOURS: usize = 2000;
/// A passing input that shares less than this with the failing one says little about it.
const LEAST_LIKENESS: f64 = 0.5;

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
        Subject::stored(&self.replayer, run)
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
