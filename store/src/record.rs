//! One run with all that it recorded.

use crate::{Run, UnitId};

#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    pub run: Run,
    /// One for each unit of its modules, sorted by unit.
    pub units: Vec<Observations>,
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
