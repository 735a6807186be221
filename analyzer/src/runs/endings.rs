//! A first look at the runs: how many fail, in what ways, and which failures to study closely.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use culprit_store::{
    Bits, Ending, FailureRule, Location, Origin, Outcome, Record, Result, Run, SamplingRate,
    Snapshot,
};
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::runs::signature::Signature;
use crate::runs::upscaling::Rates;

/// How many failures are held in memory with their order and values. All are counted.
const STUDIED_FAILURES: usize = 512;
/// Sampled failures are smaller, and it takes many to show each function once.
const MOST_SAMPLED_FAILURES: usize = 8192;

#[derive(Default)]
pub struct Endings {
    /// Sampled runs count by their weight.
    pub counts: RunCounts,
    pub stored_passing: u64,
    /// The sums of the shares of functions that sampling left out of failing and of passing runs.
    left_out: [f64; 2],
    /// Runs that pass only because the rule ignores their non-zero status.
    pub nonzero_exits: u64,
    /// How the runs that exploration did not make up have failed, each way with its cases' [`lot`]s.
    pub reported: BTreeMap<Signature, FxHashSet<u64>>,
    /// Where runs crashed; `None` gathers those with no line.
    pub crashes: BTreeMap<Option<Location>, u64>,
    /// By signature, then smallest input first.
    pub failures: Vec<Failure>,
    /// How many runs failed in each way.
    totals: BTreeMap<Signature, f64>,
}

pub struct Failure {
    pub record: Record,
    pub signature: Signature,
    /// How many failures it stands for.
    pub weight: f64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RunCounts {
    pub passing: u64,
    pub failing: u64,
    pub excluded: u64,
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
    endings: Endings,
    length: usize,
    failures: BTreeMap<Signature, Vec<Entry>>,
}

impl Endings {
    /// Also says which runs of each part to [`Self::study`].
    pub fn read(snapshot: &Snapshot, rule: FailureRule) -> Result<(Self, Vec<Bits>)> {
        let summaries: Vec<PartSummary> = (snapshot.parts().par_iter().enumerate())
            .map(|(index, part)| Ok(summarise(index, &part.rated_runs()?, rule)))
            .collect::<Result<_>>()?;
        let mut wanted: Vec<Bits> = summaries.iter().map(|part| Bits::empty(part.length)).collect();
        let mut endings = Self::default();
        let mut strata: BTreeMap<Signature, Vec<Entry>> = BTreeMap::new();
        for summary in summaries {
            endings.absorb(summary.endings);
            for (signature, entries) in summary.failures {
                strata.entry(signature).or_default().extend(entries);
            }
        }

        let room = (STUDIED_FAILURES as f64 / endings.rates().failing) as usize;
        let quota = quota(strata.values().map(Vec::len).collect(), room.min(MOST_SAMPLED_FAILURES));
        for (signature, mut entries) in strata {
            let total: f64 = entries.iter().map(|entry| f64::from(entry.weight)).sum();
            // The smallest input is the bug's example; the rest are drawn by lot.
            let smallest = entries.iter().map(|entry| (entry.input_length, entry.lot)).min();
            entries.sort_by_key(|entry| {
                (Some((entry.input_length, entry.lot)) != smallest, entry.lot)
            });
            entries.truncate(quota);
            entries.iter().for_each(|entry| wanted[entry.part].insert(entry.index));
            endings.totals.insert(signature, total);
        }
        Ok((endings, wanted))
    }

    /// Adds to the studied failures.
    pub fn study(&mut self, records: Vec<Record>) {
        for record in records {
            let signature = Signature::of(&record.run);
            self.failures.push(Failure { weight: 0.0, signature, record });
        }
        self.failures.sort_by_cached_key(|failure| {
            let run = &failure.record.run;
            (failure.signature.clone(), input_length(run), run.name.clone(), lot(run))
        });
        for alike in self.failures.chunk_by_mut(|a, b| a.signature == b.signature) {
            let weight = self.totals[&alike[0].signature] / alike.len() as f64;
            alike.iter_mut().for_each(|failure| failure.weight = weight);
        }
    }

    pub fn rates(&self) -> Rates {
        let rate = |left_out: f64, runs: u64| 1.0 - left_out / runs.max(1) as f64;
        Rates {
            failing: rate(self.left_out[0], self.counts.failing),
            passing: rate(self.left_out[1], self.counts.passing),
        }
    }

    fn absorb(&mut self, other: Self) {
        self.left_out = [0, 1].map(|index| self.left_out[index] + other.left_out[index]);
        self.counts.passing += other.counts.passing;
        self.counts.failing += other.counts.failing;
        self.counts.excluded += other.counts.excluded;
        self.stored_passing += other.stored_passing;
        self.nonzero_exits += other.nonzero_exits;
        for (signature, cases) in other.reported {
            self.reported.entry(signature).or_default().extend(cases);
        }
        for (location, count) in other.crashes {
            *self.crashes.entry(location).or_default() += count;
        }
    }
}

fn summarise(part: usize, runs: &[(Run, SamplingRate)], rule: FailureRule) -> PartSummary {
    let mut summary = PartSummary { length: runs.len(), ..PartSummary::default() };
    let endings = &mut summary.endings;
    for (index, (run, rate)) in runs.iter().enumerate() {
        let weight = u64::from(run.weight);
        let left_out = (1.0 - rate.share()) * f64::from(run.weight);
        match rule.judge(run) {
            Outcome::Excluded => endings.counts.excluded += weight,
            Outcome::Passing => {
                endings.counts.passing += weight;
                endings.left_out[1] += left_out;
                endings.stored_passing += 1;
                endings.nonzero_exits += u64::from(matches!(run.ending, Ending::Exit(1..)));
            }
            Outcome::Failing => {
                endings.counts.failing += weight;
                endings.left_out[0] += left_out;
                if run.crash.is_some()
                    || matches!(run.ending, Ending::Signal(_) | Ending::Sanitizer)
                {
                    let location = run.crash.as_ref().and_then(|crash| crash.location());
                    *endings.crashes.entry(location.cloned()).or_default() += weight;
                }
                let (input_length, lot) = (input_length(run), lot(run));
                let entry = Entry { part, index, weight: run.weight, input_length, lot };
                let signature = Signature::of(run);
                if run.origin != Origin::Explored {
                    endings.reported.entry(signature.clone()).or_default().insert(lot);
                }
                summary.failures.entry(signature).or_default().push(entry);
            }
        }
    }
    summary
}

/// The most failures to study of each signature, so that rare ones are kept whole.
fn quota(mut sizes: Vec<usize>, most: usize) -> usize {
    sizes.sort_unstable();
    let mut room = most;
    for (index, &size) in sizes.iter().enumerate() {
        let share = room / (sizes.len() - index);
        if size > share {
            return share.max(1);
        }
        room -= size;
    }
    most
}

pub fn input_length(run: &Run) -> u64 {
    let input = run.replay.as_ref().and_then(|replay| replay.case.input.as_ref());
    input.map_or(u64::MAX, |input| input.length)
}

/// A random-looking key that a case keeps from one store to the next.
pub fn lot(run: &Run) -> u64 {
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
        let quota = |sizes| quota(sizes, STUDIED_FAILURES);
        assert_eq!(quota(vec![3, 100]), STUDIED_FAILURES);
        assert_eq!(quota(vec![10_000, 12, 9_000]), (STUDIED_FAILURES - 12) / 2);
        assert_eq!(quota(vec![2; 10_000]), 1);
    }
}
