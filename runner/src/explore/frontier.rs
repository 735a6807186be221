//! What one failure has needed so far, and how near passing runs have come to it.
//!
//! An outcome or a value is *needed* while every failure has had it, and *leads* while few passing
//! runs have. A run teaches something when it removes a need or catches up with a leader.

use std::hash::{Hash, Hasher};

use culprit_store::{Record, UnitId};
use rustc_hash::{FxHashMap, FxHasher};

/// How many passing runs it takes to unseat a leader.
const COUNTEREXAMPLES: usize = 4;
/// The leading bits of a value that make two runs differ.
const VALUE_BITS: u32 = 4;

pub struct Frontier {
    needs: FxHashMap<UnitId, Needs>,
    passing: u32,
}

#[derive(Default)]
struct Needs {
    /// Ascending, each with the passing runs that had it.
    outcomes: Vec<(u32, u32)>,
    /// By ascending outcome: the greatest value, and the complement of the least.
    values: Vec<(u32, [Level; 2])>,
}

#[derive(Clone, Copy)]
struct Level {
    /// Every failure has reached this.
    floor: u64,
    /// The highest that passing runs have reached, descending.
    passing: [u64; COUNTEREXAMPLES],
}

impl Level {
    fn leads(&self) -> bool {
        self.passing[COUNTEREXAMPLES - 1] < self.floor
    }
}

/// What a passing run has in common with the failures.
#[derive(Clone, Copy, Debug)]
pub struct Likeness {
    /// It had a leading outcome, or came nearer to a leading value than others have.
    pub catches_up: bool,
    /// The share of the needed outcomes that it had, the rare ones counting most.
    pub closeness: f64,
}

impl Frontier {
    pub fn new(failure: &Record) -> Self {
        let level = |floor| Level { floor, passing: [0; COUNTEREXAMPLES] };
        let needs = failure.units.iter().map(|unit| {
            let outcomes = unit.outcomes.iter().map(|&outcome| (outcome, 0)).collect();
            let values = unit
                .values
                .iter()
                .map(|value| (value.outcome, [value.greatest, !value.least].map(level)));
            (unit.unit, Needs { outcomes, values: values.collect() })
        });
        Self { needs: needs.collect(), passing: 0 }
    }

    /// Takes in another failure. Returns whether it did without something that stood out.
    pub fn add_failing(&mut self, record: &Record) -> bool {
        let mut taught = false;
        self.needs.retain(|id, _| record.units.iter().any(|unit| unit.unit == *id));
        for unit in &record.units {
            let Some(needs) = self.needs.get_mut(&unit.unit) else { continue };
            let mut had = Cursor(&unit.outcomes);
            needs.outcomes.retain(|&(outcome, _)| {
                let still = had.find(outcome, |&own| own).is_some();
                taught |= !still;
                still
            });
            let mut values = Cursor(&unit.values);
            needs.values.retain_mut(|(outcome, levels)| {
                let Some(value) = values.find(*outcome, |value| value.outcome) else {
                    return false;
                };
                for (level, key) in levels.iter_mut().zip([value.greatest, !value.least]) {
                    taught |= level.leads() && key < level.floor;
                    level.floor = level.floor.min(key);
                }
                true
            });
        }
        taught
    }

    pub fn compare(&self, record: &Record) -> Likeness {
        let rarity =
            |passing: u32| f64::from(self.passing - passing + 1) / f64::from(passing + 1).sqrt();
        let (mut catches_up, mut shared, mut total) = (false, 0.0, 0.0);
        for unit in &record.units {
            let Some(needs) = self.needs.get(&unit.unit) else { continue };
            let mut had = Cursor(&unit.outcomes);
            for &(outcome, passing) in &needs.outcomes {
                total += rarity(passing);
                if had.find(outcome, |&own| own).is_some() {
                    shared += rarity(passing);
                    catches_up |= (passing as usize) < COUNTEREXAMPLES;
                }
            }
            let mut values = Cursor(&unit.values);
            for (outcome, levels) in &needs.values {
                let Some(value) = values.find(*outcome, |value| value.outcome) else { continue };
                let nearer = |(level, key): (&Level, u64)| {
                    level.leads() && key > level.passing[COUNTEREXAMPLES - 1]
                };
                catches_up |= levels.iter().zip([value.greatest, !value.least]).any(nearer);
            }
        }
        Likeness { catches_up, closeness: if total > 0.0 { shared / total } else { 0.0 } }
    }

    pub fn add_passing(&mut self, record: &Record) {
        self.passing += 1;
        for unit in &record.units {
            let Some(needs) = self.needs.get_mut(&unit.unit) else { continue };
            let mut had = Cursor(&unit.outcomes);
            for (outcome, passing) in &mut needs.outcomes {
                *passing += u32::from(had.find(*outcome, |&own| own).is_some());
            }
            let mut values = Cursor(&unit.values);
            for (outcome, levels) in &mut needs.values {
                let Some(value) = values.find(*outcome, |value| value.outcome) else { continue };
                for (level, key) in levels.iter_mut().zip([value.greatest, !value.least]) {
                    level.passing[COUNTEREXAMPLES - 1] =
                        level.passing[COUNTEREXAMPLES - 1].max(key);
                    level.passing.sort_unstable_by_key(|&key| !key);
                }
            }
        }
    }
}

/// Walks an ascending list once, for ascending queries.
struct Cursor<'a, T>(&'a [T]);

impl<'a, T> Cursor<'a, T> {
    fn find(&mut self, wanted: u32, key: impl Fn(&T) -> u32) -> Option<&'a T> {
        let passed = self.0.iter().take_while(|item| key(item) < wanted).count();
        self.0 = &self.0[passed..];
        self.0.first().filter(|item| key(item) == wanted)
    }
}

/// Equal for near-duplicates: runs with the same outcomes and roughly the same values.
pub fn behaviour(record: &Record) -> u64 {
    // A signed key is offset by half the range; folding it back makes small values small.
    let rough = |key: u64| {
        let magnitude = key.abs_diff(1 << 63).min(key);
        let dropped = (u64::BITS - magnitude.leading_zeros()).saturating_sub(VALUE_BITS);
        // Beyond this it is a hash or an address, which differs without meaning anything.
        if dropped > 20 { (u64::MAX, 0) } else { (key >> dropped, dropped) }
    };
    let mut hasher = FxHasher::default();
    for unit in &record.units {
        unit.outcomes.hash(&mut hasher);
        unit.values
            .iter()
            .for_each(|value| [value.least, value.greatest].map(rough).hash(&mut hasher));
    }
    hasher.finish()
}
