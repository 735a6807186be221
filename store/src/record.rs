//! One run with all that it recorded.

use std::collections::{BTreeMap, BTreeSet};

use crate::{Run, UnitId};

#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    pub run: Run,
    /// One for each unit of its modules, sorted by unit.
    pub units: Vec<Observations>,
    /// The clock when the failure was seen. Later times belong to handlers, or to a program that
    /// went on after a sanitizer's report.
    pub failed_at: Option<u64>,
}

/// What one unit recorded in one run.
///
/// Outcomes are numbered through the unit's sites in table order, each site taking as many numbers
/// as its shape has outcomes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Observations {
    pub unit: UnitId,
    /// Those that happened, ascending.
    pub outcomes: Vec<u32>,
    /// One for each of `outcomes`. Empty for a `light` unit, and dropped from a run that passes
    /// under every rule, since only the order of events in a failure matters.
    pub times: Vec<Times>,
    /// One for each value site that was reached, by ascending outcome.
    pub values: Vec<Extremes>,
}

/// Ticks of the run's clock.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Times {
    pub first: u64,
    pub last: u64,
}

/// The ends of a value site's range, as keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extremes {
    pub outcome: u32,
    pub least: u64,
    pub greatest: u64,
    /// When each end last moved; 0 where times are dropped.
    pub least_time: u64,
    pub greatest_time: u64,
}

impl Record {
    /// Makes one run of the processes of one command.
    ///
    /// The first to crash, or failing that the first to start, gives the run its id and ending.
    /// Their clocks are laid end to end in order of starting, with that process last.
    pub fn combine(mut processes: Vec<Self>) -> Option<Self> {
        if processes.len() < 2 {
            return processes.pop();
        }
        processes.sort_by_key(|process| (process.run.started, process.run.id));
        let started = processes[0].run.started;
        let crashed = processes.iter().position(|process| process.run.ending.is_crash());
        processes[crashed.unwrap_or(0)..].rotate_left(1);

        let modules: BTreeSet<_> =
            processes.iter().flat_map(|process| process.run.modules.iter().copied()).collect();
        let mut clock = 0;
        for process in &mut processes {
            clock = process.delay(clock);
        }
        let units = unite(processes.iter_mut().flat_map(|p| p.units.drain(..)).collect());
        let Self { run, failed_at, .. } = processes.pop()?;
        let run = Run { started, modules: modules.into_iter().collect(), ..run };
        Some(Self { run, units, failed_at })
    }

    /// Moves every time on by `ticks`, and returns the latest.
    fn delay(&mut self, ticks: u64) -> u64 {
        let mut latest = ticks;
        let mut delay = |time: &mut u64| {
            *time = time.saturating_add(ticks);
            latest = latest.max(*time);
        };
        self.failed_at.iter_mut().for_each(&mut delay);
        for unit in self.units.iter_mut().filter(|unit| !unit.times.is_empty()) {
            let times = unit.times.iter_mut().map(|times| [&mut times.first, &mut times.last]);
            let ends = unit.values.iter_mut().map(|v| [&mut v.least_time, &mut v.greatest_time]);
            times.chain(ends).flatten().for_each(&mut delay);
        }
        latest
    }
}

/// Sorts by unit, and makes one of the observations of each.
pub(crate) fn unite(mut units: Vec<Observations>) -> Vec<Observations> {
    units.sort_by_key(|observations| observations.unit);
    units.dedup_by(|later, earlier| {
        let same = later.unit == earlier.unit;
        if same {
            earlier.absorb(later);
        }
        same
    });
    units
}

impl Observations {
    pub fn empty(unit: UnitId) -> Self {
        Self { unit, outcomes: Vec::new(), times: Vec::new(), values: Vec::new() }
    }

    fn absorb(&mut self, other: &Self) {
        let timed = [&*self, other].iter().all(|side| side.times.len() == side.outcomes.len());
        let mut outcomes = BTreeMap::<u32, Times>::new();
        let mut values = BTreeMap::<u32, Extremes>::new();
        for side in [&*self, other] {
            for (index, &outcome) in side.outcomes.iter().enumerate() {
                let times = side.times.get(index).copied().unwrap_or_default();
                let known = outcomes.entry(outcome).or_insert(times);
                known.first = known.first.min(times.first);
                known.last = known.last.max(times.last);
            }
            for ends in &side.values {
                values.entry(ends.outcome).or_insert(*ends).widen(ends);
            }
        }
        self.times = if timed { outcomes.values().copied().collect() } else { Vec::new() };
        self.outcomes = outcomes.into_keys().collect();
        self.values = values.into_values().collect();
    }
}

impl Extremes {
    fn widen(&mut self, other: &Self) {
        if other.least < self.least {
            (self.least, self.least_time) = (other.least, other.least_time);
        }
        if other.greatest > self.greatest {
            (self.greatest, self.greatest_time) = (other.greatest, other.greatest_time);
        }
    }
}
