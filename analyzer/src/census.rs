//! A first look at the runs: how many fail, in what ways, and which failures to study closely.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::BuildHasher;

use culprit_store::{Bits, Ending, FailureRule, Location, Origin, Outcome, Record, Run, Snapshot};
use rayon::prelude::*;
use rustc_hash::FxBuildHasher;

use crate::Result;
use crate::report::RunCounts;

/// How many failures are held in memory with their order and values. All are counted.
const STUDIED_FAILURES: usize = 512;

/// What failures have in common when they look like the same one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Signature {
    /// A crash at a line.
    Crash {
        /// The file of the innermost instrumented frame.
        file: String,
        /// Its line.
        line: u32,
    },
    /// Recursion ran out of stack, which it may do at any line of the cycle.
    StackOverflow,
    /// Any other failure, in a few words.
    Other(String),
}

impl Signature {
    /// The signature of a failing run.
    pub fn of(run: &Run) -> Self {
        match run.crash.as_ref().map(|crash| (crash.kind.as_str(), crash.location())) {
            Some(("stack-overflow", _)) => Self::StackOverflow,
            Some((_, Some(at))) => Self::Crash { file: at.file.clone(), line: at.line },
            _ => Self::Other(describe_failure(run)),
        }
    }
}

/// How a failing run failed, in a few words.
pub fn describe_failure(run: &Run) -> String {
    match (&run.crash, run.ending) {
        (Some(crash), _) if !crash.kind.is_empty() => crash.kind.clone(),
        (_, Ending::Signal(signal) | Ending::Killed(signal)) => format!("signal {signal}"),
        (_, Ending::Sanitizer) => "a sanitizer report".into(),
        (_, Ending::Timeout) => "a timeout".into(),
        (_, Ending::Marked { .. }) => "a failed check".into(),
        (_, Ending::Exit(status)) if run.judgement.is_none() => format!("exit status {status}"),
        _ => "wrong output".into(),
    }
}

#[derive(Default)]
pub struct Census {
    /// Sampled runs count by their weight.
    pub counts: RunCounts,
    pub stored_passing: u64,
    /// Runs that pass only because the rule ignores their non-zero status.
    pub nonzero_exits: u64,
    /// How the runs that exploration did not make up have failed.
    pub reported: BTreeSet<Signature>,
    /// Where runs crashed; `None` gathers those with no line.
    pub crashes: BTreeMap<Option<Location>, u64>,
    /// By signature, then smallest input first.
    pub failures: Vec<Failure>,
}

pub struct Failure {
    pub record: Record,
    pub signature: Signature,
    /// How many failures it stands for.
    pub weight: f64,
}

/// A failing run, and keys that order it whatever the layout of the store.
#[derive(Clone)]
struct Entry {
    part: usize,
    index: usize,
    weight: u32,
    input_length: u64,
    lot: u64,
}

#[derive(Default)]
struct PartSummary {
    census: Census,
    length: usize,
    failures: BTreeMap<Signature, Vec<Entry>>,
}

impl Census {
    pub fn take(snapshot: &Snapshot, rule: FailureRule) -> Result<Self> {
        let summaries: Vec<PartSummary> = (snapshot.parts().par_iter().enumerate())
            .map(|(index, part)| Ok(summarise(index, &part.runs()?, rule)))
            .collect::<Result<_>>()?;
        let mut wanted: Vec<Bits> = summaries.iter().map(|part| Bits::empty(part.length)).collect();
        let mut census = Self::default();
        let mut strata: BTreeMap<Signature, Vec<Entry>> = BTreeMap::new();
        for summary in summaries {
            census.absorb(summary.census);
            for (signature, entries) in summary.failures {
                strata.entry(signature).or_default().extend(entries);
            }
        }

        let quota = quota(strata.values().map(Vec::len).collect());
        let mut weights = BTreeMap::new();
        for (signature, mut entries) in strata {
            let total: f64 = entries.iter().map(|entry| f64::from(entry.weight)).sum();
            // The smallest input is the bug's example; the rest are drawn by lot.
            let smallest = entries.iter().map(|entry| (entry.input_length, entry.lot)).min();
            entries.sort_by_key(|entry| {
                (Some((entry.input_length, entry.lot)) != smallest, entry.lot)
            });
            entries.truncate(quota);
            entries.iter().for_each(|entry| wanted[entry.part].insert(entry.index));
            weights.insert(signature, total / entries.len() as f64);
        }

        let records: Vec<Vec<Record>> = (snapshot.parts().par_iter().zip(&wanted))
            .filter(|(_, wanted)| !wanted.is_empty())
            .map(|(part, wanted)| part.records(wanted))
            .collect::<Result<_>>()?;
        for record in records.into_iter().flatten() {
            let signature = Signature::of(&record.run);
            census.failures.push(Failure { weight: weights[&signature], signature, record });
        }
        census.failures.sort_by_cached_key(|failure| {
            let run = &failure.record.run;
            (failure.signature.clone(), input_length(run), run.name.clone(), lot(run))
        });
        Ok(census)
    }

    fn absorb(&mut self, other: Self) {
        self.counts.passing += other.counts.passing;
        self.counts.failing += other.counts.failing;
        self.counts.excluded += other.counts.excluded;
        self.stored_passing += other.stored_passing;
        self.nonzero_exits += other.nonzero_exits;
        self.reported.extend(other.reported);
        for (location, count) in other.crashes {
            *self.crashes.entry(location).or_default() += count;
        }
    }
}

fn summarise(part: usize, runs: &[Run], rule: FailureRule) -> PartSummary {
    let mut summary = PartSummary { length: runs.len(), ..PartSummary::default() };
    let census = &mut summary.census;
    for (index, run) in runs.iter().enumerate() {
        let weight = u64::from(run.weight);
        match rule.judge(run) {
            Outcome::Excluded => census.counts.excluded += weight,
            Outcome::Passing => {
                census.counts.passing += weight;
                census.stored_passing += 1;
                census.nonzero_exits += u64::from(matches!(run.ending, Ending::Exit(1..)));
            }
            Outcome::Failing => {
                census.counts.failing += weight;
                if run.crash.is_some()
                    || matches!(run.ending, Ending::Signal(_) | Ending::Sanitizer)
                {
                    let location = run.crash.as_ref().and_then(|crash| crash.location());
                    *census.crashes.entry(location.cloned()).or_default() += weight;
                }
                let (input_length, lot) = (input_length(run), lot(run));
                let entry = Entry { part, index, weight: run.weight, input_length, lot };
                let signature = Signature::of(run);
                if run.origin != Origin::Explored {
                    census.reported.insert(signature.clone());
                }
                summary.failures.entry(signature).or_default().push(entry);
            }
        }
    }
    summary
}

/// The most failures to study of each signature, so that rare ones are kept whole.
fn quota(mut sizes: Vec<usize>) -> usize {
    sizes.sort_unstable();
    let mut room = STUDIED_FAILURES;
    for (index, &size) in sizes.iter().enumerate() {
        let share = room / (sizes.len() - index);
        if size > share {
            return share.max(1);
        }
        room -= size;
    }
    STUDIED_FAILURES
}

pub fn input_length(run: &Run) -> u64 {
    let input = run.replay.as_ref().and_then(|replay| replay.case.input.as_ref());
    input.map_or(u64::MAX, |input| input.length)
}

/// A random-looking key that a case keeps from one store to the next.
fn lot(run: &Run) -> u64 {
    match &run.replay {
        Some(replay) => {
            let digest = replay.case.input.as_ref().map(|input| input.digest);
            FxBuildHasher.hash_one((&run.name, digest))
        }
        None => FxBuildHasher.hash_one(run.id),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rare_signatures_are_studied_whole_and_common_ones_share_the_rest() {
        assert_eq!(quota(vec![3, 100]), STUDIED_FAILURES);
        assert_eq!(quota(vec![10_000, 12, 9_000]), (STUDIED_FAILURES - 12) / 2);
        assert_eq!(quota(vec![2; 10_000]), 1);
    }
}
