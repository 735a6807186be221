//! The order of events in one failing run.

use culprit_store::{Record, Times};
use rustc_hash::FxHashMap;

use crate::program::catalog::{Catalog, Event};

pub struct Timeline {
    times: FxHashMap<Event, Times>,
    /// The time of the failure, or of the last probe; 0 if the run recorded no order.
    pub end: u64,
}

impl Timeline {
    pub fn new(record: &Record, catalog: &Catalog) -> Self {
        let mut by_atom: Vec<Option<Times>> = vec![None; catalog.atom_count];
        for unit in &record.units {
            let atoms = catalog.atoms_of(unit.unit);
            for (index, &outcome) in unit.outcomes.iter().enumerate() {
                let new = unit.times.get(index).copied().unwrap_or_default();
                let old = &mut by_atom[atoms[outcome as usize] as usize];
                *old = Some(old.map_or(new, |old| span(old, new)));
            }
        }
        let latest = by_atom.iter().flatten().map(|it| it.last.max(it.first)).max().unwrap_or(0);
        let end = record.failed_at.filter(|&time| time > 0).map_or(latest, |time| time.min(latest));
        let times = (0..).zip(&catalog.events).filter_map(|(event, atoms)| {
            Some((event, atoms.iter().filter_map(|&atom| by_atom[atom as usize]).reduce(span)?))
        });
        Self { times: times.collect(), end }
    }

    /// When the event first and last happened, if it did.
    pub fn of(&self, event: Event) -> Option<Times> {
        self.times.get(&event).copied()
    }

    /// The log of the number of probes between `time` and the end.
    pub fn log_age(&self, time: u64) -> f64 {
        (self.end.saturating_sub(time) as f64).ln_1p()
    }
}

fn span(a: Times, b: Times) -> Times {
    Times { first: a.first.min(b.first), last: a.last.max(b.last) }
}
