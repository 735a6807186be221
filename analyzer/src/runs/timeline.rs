//! The order of events in one failing run.

use culprit_store::{Record, Times};
use rustc_hash::FxHashMap;

use crate::program::catalog::{Atom, Catalog, Event};

pub struct Timeline {
    times: FxHashMap<Atom, Times>,
    /// The time of the failure, or of the last probe; 0 if the run recorded no order.
    pub end: u64,
}

impl Timeline {
    pub fn new(record: &Record, catalog: &Catalog) -> Self {
        let mut times: FxHashMap<Atom, Times> = FxHashMap::default();
        for unit in &record.units {
            let atoms = catalog.atoms_of(unit.unit);
            for (index, &outcome) in unit.outcomes.iter().enumerate() {
                let new = unit.times.get(index).copied().unwrap_or_default();
                times
                    .entry(atoms[outcome as usize])
                    .and_modify(|old| *old = span(*old, new))
                    .or_insert(new);
            }
        }
        let latest = times.values().map(|times| times.last.max(times.first)).max().unwrap_or(0);
        let end = record.failed_at.filter(|&time| time > 0).map_or(latest, |time| time.min(latest));
        Self { times, end }
    }

    /// When the event first and last happened, if it did.
    pub fn of(&self, event: Event, catalog: &Catalog) -> Option<Times> {
        let atoms = catalog.events[event as usize].iter();
        atoms.filter_map(|atom| self.times.get(atom).copied()).reduce(span)
    }

    /// The log of the number of probes between `time` and the end.
    pub fn log_age(&self, time: u64) -> f64 {
        (self.end.saturating_sub(time) as f64).ln_1p()
    }
}

fn span(a: Times, b: Times) -> Times {
    Times { first: a.first.min(b.first), last: a.last.max(b.last) }
}
