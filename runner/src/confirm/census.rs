//! What the stored passing runs did: which of them a change would alter, and what is usual.

use culprit_analyzer::Experiment;
use culprit_format::control::Force;
use culprit_store::{Batch, Bits, Outcome, Record, Run, RunId, Snapshot};
use rustc_hash::FxHashMap;

use super::code::{OutcomeId, outcomes, times_of};
use crate::Result;

/// Code that none of this many passing runs reaches has no stored witness.
const SEARCHED: usize = 10_000;
/// For each end of a value's range, so many of the runs that came nearest to it are known.
const EXTREMES: usize = 6;
/// An outcome is rare if at most one passing run in so many has it.
const RARE: usize = 10;

pub struct Census {
    /// In an order that favours none. One order for every experiment lets them share witnesses.
    pub runs: Vec<Run>,
    columns: FxHashMap<OutcomeId, Column>,
    /// The outcomes that most runs have.
    usual: Vec<OutcomeId>,
    /// For each run, in how many outcomes it departs from the usual.
    oddities: Vec<u32>,
}

struct Column {
    runs: Bits,
    count: usize,
    /// The least keys and the complements of the greatest, ascending, each with its run.
    ends: [Vec<(u64, usize)>; 2],
}

impl Census {
    pub fn take(snapshot: &Snapshot, all: &[Run]) -> Result<Self> {
        let is_case = |run: &&Run| run.replay.is_some() && !run.modules.is_empty();
        let passes = |run: &&Run| snapshot.rule().judge(run) == Outcome::Passing;
        let mut runs: Vec<_> =
            all.iter().filter(is_case).filter(passes).take(SEARCHED).cloned().collect();
        runs.sort_by_cached_key(|run| (run.input().map(|input| input.digest), run.name.clone()));
        let mut waiting: FxHashMap<RunId, usize> = runs.iter().map(|run| run.id).zip(0..).collect();
        let oddities = vec![0; runs.len()];
        let mut this = Self { runs, columns: FxHashMap::default(), usual: Vec::new(), oddities };
        for part in snapshot.parts() {
            if waiting.is_empty() {
                break;
            }
            let batch = part.batch()?;
            let indices: Vec<_> = batch.runs.iter().map(|run| waiting.remove(&run.id)).collect();
            this.add(&batch, &indices);
        }
        let total = this.runs.len();
        for (&outcome, column) in &mut this.columns {
            column.count = column.runs.count();
            this.usual.extend(column.is_usual(total).then_some(outcome));
            column.departing(total).iter().for_each(|run| this.oddities[run] += 1);
        }
        Ok(this)
    }

    fn add(&mut self, batch: &Batch, indices: &[Option<usize>]) {
        let empty =
            || Column { runs: Bits::empty(self.runs.len()), count: 0, ends: [vec![], vec![]] };
        for unit in &batch.units {
            let mut values = unit.values.iter().peekable();
            for stored in &unit.outcomes {
                let values = values.next_if(|values| values.outcome == stored.outcome);
                let column = self.columns.entry((unit.unit, stored.outcome)).or_insert_with(empty);
                for (nth, row) in stored.runs.iter().enumerate() {
                    let Some(run) = indices[row] else { continue };
                    column.runs.insert(run);
                    if let Some(values) = values {
                        keep_least(&mut column.ends[0], (values.least[nth], run));
                        keep_least(&mut column.ends[1], (!values.greatest[nth], run));
                    }
                }
            }
        }
    }

    /// The runs with any of the outcomes.
    pub fn having(&self, outcomes: &[OutcomeId]) -> Bits {
        let mut runs = Bits::empty(self.runs.len());
        outcomes.iter().filter_map(|it| self.columns.get(it)).for_each(|it| runs.unite(&it.runs));
        runs
    }

    /// The runs that an experiment is likely to alter.
    pub fn touched_by(&self, experiment: &Experiment, force: &Force) -> Bits {
        if experiment.threshold.is_none() {
            return self.having(&experiment.outcomes);
        }
        let mut runs = Bits::empty(self.runs.len());
        for Column { ends: [least, greatest], .. } in
            experiment.outcomes.iter().filter_map(|it| self.columns.get(it))
        {
            let ends = least.iter().copied().chain(greatest.iter().map(|&(key, run)| (!key, run)));
            ends.filter(|&(key, _)| force.rewritten(key).is_some())
                .for_each(|it| runs.insert(it.1));
        }
        runs
    }

    pub fn is_rare(&self, outcome: OutcomeId) -> bool {
        self.columns.get(&outcome).is_none_or(|column| column.count * RARE <= self.runs.len())
    }

    /// The greatest share of their departures from the usual that `record` and a run have in
    /// common. The `ignored` outcomes, which are sorted, count as usual in the record.
    pub fn likeness(&self, record: &Record, ignored: &[OutcomeId]) -> f32 {
        let total = self.runs.len();
        let is_usual = |it: &OutcomeId| self.columns.get(it).is_some_and(|it| it.is_usual(total));
        let extra = outcomes(record).map(|(outcome, _)| outcome).filter(|it| !is_usual(it));
        let missing = self.usual.iter().copied().filter(|&it| times_of(record, it).is_none());
        let (mut shared, mut own) = (vec![0_u32; total], 0);
        for outcome in extra.chain(missing).filter(|it| ignored.binary_search(it).is_err()) {
            own += 1;
            if let Some(column) = self.columns.get(&outcome) {
                column.departing(total).iter().for_each(|run| shared[run] += 1);
            }
        }
        let share = |(&shared, &theirs): (&u32, &u32)| {
            (shared + 1) as f32 / (own + theirs - shared + 1) as f32
        };
        shared.iter().zip(&self.oddities).map(share).fold(0.0, f32::max)
    }
}

impl Column {
    fn is_usual(&self, total: usize) -> bool {
        self.count * 2 > total
    }

    /// The runs that have it though most do not, or lack it though most have it.
    fn departing(&self, total: usize) -> Bits {
        if !self.is_usual(total) {
            return self.runs.clone();
        }
        let mut lacking = Bits::full(total);
        lacking.subtract(&self.runs);
        lacking
    }
}

fn keep_least(least: &mut Vec<(u64, usize)>, new: (u64, usize)) {
    if least.len() < EXTREMES || new < least[EXTREMES - 1] {
        least.insert(least.partition_point(|&known| known < new), new);
        least.truncate(EXTREMES);
    }
}
