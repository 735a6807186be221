//! Counts every event and value over all runs, a batch at a time, so that memory stays bounded.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use culprit_store::{Batch, Bits, FailureRule, Outcome, Result, Snapshot, ValueColumn};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::program::catalog::{Atom, Catalog};
use crate::runs::count::Count;
use crate::runs::histogram::Histogram;

/// The greatest value's histogram, then the least's, for each value site that a failure reached.
pub type Histograms = FxHashMap<Atom, [Histogram; 2]>;

/// Returns a count for each of the catalog's events, and fills in `histograms`.
pub fn count_events(
    snapshot: &Snapshot,
    rule: FailureRule,
    catalog: &Catalog,
    histograms: &mut Histograms,
) -> Result<Vec<Count>> {
    let mut counts = vec![Count::default(); catalog.events.len()];
    for parts in snapshot.parts().chunks(rayon::current_num_threads()) {
        let batches: Vec<Batch> =
            parts.par_iter().map(|part| part.batch()).collect::<Result<_>>()?;
        for batch in &batches {
            let scales = Scales::new(batch, rule);
            let columns = Columns::new(batch, catalog);
            (counts.par_iter_mut().zip(&catalog.events).with_min_len(512))
                .for_each(|(count, atoms)| *count += columns.count(atoms, &scales));
            histograms
                .par_iter_mut()
                .for_each(|(atom, histograms)| columns.read(*atom, &scales, histograms));
        }
    }
    histograms.values_mut().flatten().for_each(Histogram::accumulate);
    Ok(counts)
}

/// What each run of a batch adds to a count.
struct Scales {
    /// Runs that add the same numbers of failing and passing runs.
    classes: Vec<(Count, Bits)>,
    /// For each half word, a random odd multiplier. A run's fingerprint is its bit times that.
    multipliers: Vec<[u64; 2]>,
    runs: Vec<Count>,
}

impl Scales {
    fn new(batch: &Batch, rule: FailureRule) -> Self {
        let length = batch.runs.len();
        let random = std::hash::BuildHasherDefault::<std::hash::DefaultHasher>::default();
        let multipliers: Vec<[u64; 2]> = (batch.runs.chunks(64))
            .map(|runs| [0, 1].map(|half| random.hash_one((runs[0].id, half)) | 1))
            .collect();
        let mut classes: BTreeMap<(u64, u64), Bits> = BTreeMap::new();
        let mut runs = vec![Count::default(); length];
        for (index, run) in batch.runs.iter().enumerate() {
            let (failing, passing) = match rule.judge(run) {
                Outcome::Failing => (run.weight.into(), 0),
                Outcome::Passing => (0, run.weight.into()),
                Outcome::Excluded => continue,
            };
            classes.entry((failing, passing)).or_insert_with(|| Bits::empty(length)).insert(index);
            let fingerprint = multipliers[index / 64][index / 32 % 2] << (index % 32);
            runs[index] = Count { failing, passing, fingerprint };
        }
        let class = |((failing, passing), runs)| (Count { failing, passing, fingerprint: 0 }, runs);
        Self { classes: classes.into_iter().map(class).collect(), multipliers, runs }
    }

    fn weigh(&self, runs: &Bits) -> Count {
        let mut total = Count::default();
        for (each, members) in &self.classes {
            let (mut count, mut fingerprint) = (0, 0u64);
            for ((word, mask), [low, high]) in
                runs.words().iter().zip(members.words()).zip(&self.multipliers)
            {
                let word = word & mask;
                count += u64::from(word.count_ones());
                fingerprint = fingerprint
                    .wrapping_add((word & u64::from(u32::MAX)).wrapping_mul(*low))
                    .wrapping_add((word >> 32).wrapping_mul(*high));
            }
            total +=
                Count { failing: each.failing * count, passing: each.passing * count, fingerprint };
        }
        total
    }
}

/// A batch's columns by atom. An atom has several when several units hold its site.
struct Columns<'a> {
    runs: Vec<Option<std::borrow::Cow<'a, Bits>>>,
    values: FxHashMap<Atom, Vec<(&'a Bits, &'a ValueColumn)>>,
}

impl<'a> Columns<'a> {
    fn new(batch: &'a Batch, catalog: &Catalog) -> Self {
        let mut columns =
            Self { runs: vec![None; catalog.atom_count], values: FxHashMap::default() };
        for unit in &batch.units {
            let atoms = catalog.atoms_of(unit.unit);
            let mut values = unit.values.iter().peekable();
            for column in &unit.outcomes {
                let Some(&atom) = atoms.get(column.outcome as usize) else { break };
                match &mut columns.runs[atom as usize] {
                    Some(runs) => runs.to_mut().unite(&column.runs),
                    empty => *empty = Some(std::borrow::Cow::Borrowed(&column.runs)),
                }
                if let Some(keys) = values.next_if(|keys| keys.outcome == column.outcome) {
                    columns.values.entry(atom).or_default().push((&column.runs, keys));
                }
            }
        }
        columns
    }

    fn count(&self, atoms: &[Atom], scales: &Scales) -> Count {
        let mut present = atoms.iter().filter_map(|&atom| self.runs[atom as usize].as_deref());
        let Some(first) = present.next() else { return Count::default() };
        let mut union = std::borrow::Cow::Borrowed(first);
        present.for_each(|runs| union.to_mut().unite(runs));
        scales.weigh(&union)
    }

    fn read(&self, atom: Atom, scales: &Scales, histograms: &mut [Histogram; 2]) {
        let readings = |&(runs, keys): &(&'a Bits, &'a ValueColumn)| {
            let ends = keys.greatest.iter().zip(&keys.least);
            runs.iter().zip(ends.map(|(&greatest, &least)| [greatest, !least]))
        };
        let mut add = |(run, keys): (usize, [u64; 2])| {
            let count = scales.runs[run];
            if count.failing + count.passing > 0 {
                histograms
                    .iter_mut()
                    .zip(keys)
                    .for_each(|(histogram, key)| histogram.add(key, count));
            }
        };
        match self.values.get(&atom).map_or(&[][..], Vec::as_slice) {
            [only] => readings(only).for_each(&mut add),
            copies => {
                let mut pooled: BTreeMap<usize, [u64; 2]> = BTreeMap::new();
                for (run, keys) in copies.iter().flat_map(readings) {
                    let ends = pooled.entry(run).or_default();
                    *ends = [ends[0].max(keys[0]), ends[1].max(keys[1])];
                }
                pooled.into_iter().for_each(add);
            }
        }
    }
}
