//! Counts every event and value over all runs, a batch at a time, so that memory stays bounded.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::hash::BuildHasher;

use culprit_store::{
    Bits, FailureRule, Outcome, Part, Record, Result, Sheet, Snapshot, ValueColumn, members,
};
use fearless_simd::{Level, dispatch};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::program::catalog::{Atom, Catalog};
use crate::runs::count::Count;
use crate::runs::histogram::Histogram;

/// The greatest value's histogram, then the least's, for each value site that a failure reached.
pub type Histograms = FxHashMap<Atom, [Histogram; 2]>;

/// So many events are counted by one thread at a time, if there are few parts to share.
const EVENTS_AT_ONCE: usize = 2048;

/// Returns a count for each of the catalog's events, and the runs that are `wanted` of each part.
pub fn count_events(
    snapshot: &Snapshot,
    catalog: &Catalog,
    wanted: &[Bits],
) -> Result<(Vec<Count>, Vec<Record>)> {
    // A thread that waits for its part's events may start another part, and so hold many at once.
    let has_few_parts = wanted.len() < 2 * rayon::current_num_threads();
    let at_once = if has_few_parts { EVENTS_AT_ONCE } else { catalog.events.len().max(1) };
    let nothing = || (vec![Count::default(); catalog.events.len()], Vec::new());
    let add = |(mut counts, mut records): (Vec<Count>, Vec<Record>), (part, wanted): (&Part, _)| {
        let (sheet, more) = part.sheet(wanted)?;
        records.extend(more);
        let (scales, columns) =
            (Scales::new(&sheet, snapshot.rule()), Columns::new(&sheet, catalog));
        let events = catalog.events.par_chunks(at_once);
        counts.par_chunks_mut(at_once).zip(events).for_each(|(counts, events)| {
            // The first x86-64 processors, which we are compiled for, cannot count bits.
            dispatch!(Level::new(), _ => columns.count_each(events, &scales, counts));
        });
        Ok((counts, records))
    };
    let parts = snapshot.parts().par_iter().zip(wanted);
    parts.try_fold(nothing, add).try_reduce(nothing, |(mut counts, mut records), (others, more)| {
        counts.iter_mut().zip(others).for_each(|(count, other)| *count += other);
        records.extend(more);
        Ok((counts, records))
    })
}

/// Fills in `histograms`. That is a second reading, since their bins come from the failures.
pub fn count_values(
    snapshot: &Snapshot,
    catalog: &Catalog,
    histograms: &mut Histograms,
) -> Result<()> {
    if histograms.is_empty() {
        return Ok(());
    }
    for parts in snapshot.parts().chunks(rayon::current_num_threads()) {
        let sheets = parts.par_iter().map(|part| part.sheet(&Bits::empty(part.run_count())));
        for (sheet, _) in sheets.collect::<Result<Vec<_>>>()? {
            let (scales, columns) =
                (Scales::new(&sheet, snapshot.rule()), Columns::new(&sheet, catalog));
            histograms
                .par_iter_mut()
                .for_each(|(atom, histograms)| columns.read(*atom, &scales, histograms));
        }
    }
    histograms.values_mut().flatten().for_each(Histogram::accumulate);
    Ok(())
}

/// What each run of a batch adds to a count.
struct Scales {
    /// Runs that add the same numbers of failing and passing runs.
    classes: Vec<(Count, Bits)>,
    /// The runs in any class.
    counted: Bits,
    /// For each half word, a random odd multiplier of 32 bits, which the processor takes several at
    /// a time. A run's fingerprint is its bit times that.
    multipliers: Vec<u64>,
    runs: Vec<Count>,
}

impl Scales {
    fn new(sheet: &Sheet, rule: FailureRule) -> Self {
        let length = sheet.runs.len();
        let random = std::hash::BuildHasherDefault::<std::hash::DefaultHasher>::default();
        let multipliers =
            sheet.runs.chunks(64).map(|runs| random.hash_one(runs[0].id) | 1 << 32 | 1);
        let multipliers: Vec<u64> = multipliers.collect();
        let mut classes: BTreeMap<(u64, u64), Bits> = BTreeMap::new();
        let (mut runs, mut counted) = (vec![Count::default(); length], Bits::empty(length));
        for index in sheet.kept.iter() {
            let run = &sheet.runs[index];
            let (failing, passing) = match rule.judge(run) {
                Outcome::Failing => (run.weight.into(), 0),
                Outcome::Passing => (0, run.weight.into()),
                Outcome::Excluded => continue,
            };
            classes.entry((failing, passing)).or_insert_with(|| Bits::empty(length)).insert(index);
            counted.insert(index);
            let fingerprint = fingerprint(1 << (index % 64), multipliers[index / 64]);
            runs[index] = Count { failing, passing, fingerprint };
        }
        let class = |((failing, passing), runs)| (Count { failing, passing, fingerprint: 0 }, runs);
        Self { classes: classes.into_iter().map(class).collect(), counted, multipliers, runs }
    }

    #[inline(always)]
    fn weigh(&self, runs: &[u64]) -> Count {
        let mut total = Count::default();
        for ((word, mask), &by) in runs.iter().zip(self.counted.words()).zip(&self.multipliers) {
            total.fingerprint = total.fingerprint.wrapping_add(fingerprint(word & mask, by));
        }
        for (each, members) in &self.classes {
            let mut count = 0;
            for (word, mask) in runs.iter().zip(members.words()) {
                count += u64::from((word & mask).count_ones());
            }
            total.failing += each.failing * count;
            total.passing += each.passing * count;
        }
        total
    }
}

#[inline(always)]
fn fingerprint(word: u64, multipliers: u64) -> u64 {
    const LOW: u64 = u32::MAX as u64;
    ((word & LOW) * (multipliers & LOW)).wrapping_add((word >> 32) * (multipliers >> 32))
}

/// A batch's columns by atom. An atom has several when several units hold its site.
pub struct Columns<'a> {
    runs: Vec<Option<Cow<'a, [u64]>>>,
    values: FxHashMap<Atom, Vec<(&'a [u64], &'a ValueColumn)>>,
}

impl<'a> Columns<'a> {
    pub fn new(sheet: &'a Sheet, catalog: &Catalog) -> Self {
        let mut columns =
            Self { runs: vec![None; catalog.atom_count], values: FxHashMap::default() };
        for unit in &sheet.units {
            let atoms = catalog.atoms_of(unit.unit);
            let mut values = unit.values.iter().peekable();
            for &(outcome, bitmap) in &unit.outcomes {
                let Some(&atom) = atoms.get(outcome as usize) else { break };
                let bitmap = sheet.bitmap(bitmap);
                match &mut columns.runs[atom as usize] {
                    Some(runs) => unite(runs.to_mut(), bitmap),
                    empty => *empty = Some(Cow::Borrowed(bitmap)),
                }
                if let Some(keys) = values.next_if(|keys| keys.outcome == outcome) {
                    columns.values.entry(atom).or_default().push((bitmap, keys));
                }
            }
        }
        columns
    }

    /// The runs that have each of `atoms`, for those that any has.
    #[inline(always)]
    pub fn bitmaps(&self, atoms: &[Atom]) -> impl Iterator<Item = &[u64]> {
        atoms.iter().filter_map(|&atom| self.runs[atom as usize].as_deref())
    }

    /// All of it is inlined, so that it is compiled for each processor that the caller tells apart.
    #[inline(always)]
    fn count_each(&self, events: &[Box<[Atom]>], scales: &Scales, counts: &mut [Count]) {
        let mut room = [0; Sheet::MAX_WORDS];
        for (atoms, count) in events.iter().zip(counts) {
            let mut present = self.bitmaps(atoms);
            let Some(mut runs) = present.next() else { continue };
            if let Some(second) = present.next() {
                let union = &mut room[..runs.len()];
                for ((word, first), second) in union.iter_mut().zip(runs).zip(second) {
                    *word = first | second;
                }
                for others in present {
                    unite(union, others);
                }
                runs = union;
            }
            *count += scales.weigh(runs);
        }
    }

    fn read(&self, atom: Atom, scales: &Scales, histograms: &mut [Histogram; 2]) {
        let readings = |&(runs, keys): &(&'a [u64], &'a ValueColumn)| {
            let ends = keys.greatest.iter().zip(&keys.least);
            members(runs).zip(ends.map(|(&greatest, &least)| [greatest, !least]))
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

#[inline(always)]
fn unite(runs: &mut [u64], others: &[u64]) {
    runs.iter_mut().zip(others).for_each(|(word, other)| *word |= other);
}
