//! The stored traces of one bug's failures, by the catalog's lines.

use culprit_store::{Location, StoredTrace};
use rustc_hash::FxHashMap;

use crate::program::catalog::{Catalog, Line};
use crate::runs::counted::{Cohort, CountedRuns};
use crate::trace::{Measure, Measures, NULL, Step};

/// The log of the number of events before the failure from which on a line is no longer young.
const GROWN: f32 = 7.0;
/// In a short run, a line is grown when it is within this much of the oldest.
const NEARLY_OLDEST: f32 = 4.0;

pub struct TracedFailure<'a> {
    /// An index into the studied failures.
    pub failure: usize,
    pub stored: &'a StoredTrace,
    lines: FxHashMap<Line, Measures>,
    /// The cost of the line that the trace alone would have read first.
    least_cost: f32,
    /// The sum of all lines' scores, beside that line's.
    total: f64,
    grown: f32,
}

/// Smallest input first.
pub fn of_cohort<'a>(
    counted: &CountedRuns,
    cohort: &Cohort,
    traces: &'a [StoredTrace],
) -> Vec<TracedFailure<'a>> {
    let traced = |failure: usize| {
        let run = &counted.endings.failures[failure].record.run;
        let stored = traces.iter().find(|trace| trace.run == run.id)?;
        let lines = lines_of(stored, &counted.catalog);
        let least_cost =
            lines.values().map(|it| it.get(Measure::Lent)).fold(Measure::Lent.absent(), f32::min);
        let total =
            lines.values().map(|it| f64::from(least_cost - it.get(Measure::Lent)).exp()).sum();
        let oldest = lines.values().filter_map(first_age).fold(0.0, f32::max);
        let grown = (oldest - NEARLY_OLDEST).clamp(0.0, GROWN);
        Some(TracedFailure { failure, stored, lines, least_cost, total, grown })
    };
    cohort.members.iter().filter_map(traced).collect()
}

/// Nothing if the line first ran after the failure.
fn first_age(measures: &Measures) -> Option<f32> {
    Some(measures.get(Measure::FirstAge)).filter(|age| *age < Measure::FirstAge.absent())
}

fn lines_of(stored: &StoredTrace, catalog: &Catalog) -> FxHashMap<Line, Measures> {
    let files: Vec<_> = stored.files.iter().map(|file| catalog.pooled(file)).collect();
    let known = |name: &String| Measure::ALL.iter().position(|it| it.name() == name);
    let places: Vec<_> = stored.measures.iter().map(known).collect();
    let lines = stored.lines.iter().filter_map(|line| {
        let mut measures = Measures::default();
        for (place, value) in places.iter().zip(&line.values) {
            place.inspect(|place| measures.0[*place] = *value);
        }
        Some((Line { file: (*files.get(line.file as usize)?)?, number: line.number }, measures))
    });
    lines.collect()
}

impl TracedFailure<'_> {
    pub fn at(&self, line: Line) -> Measures {
        self.lines.get(&line).copied().unwrap_or_default()
    }

    /// 0 for a line that first ran well before the failure, and less for one that is only the way out.
    pub fn age(&self, line: Line) -> Option<f64> {
        let age = first_age(self.lines.get(&line)?);
        Some(age.map_or(-GROWN, |age| (age - self.grown).min(0.0)).into())
    }

    /// From 1 for the line that the trace alone would have read first, down to 0.
    pub fn nearness(&self, line: Line) -> f64 {
        f64::from((self.least_cost - self.at(line).get(Measure::Lent)) / 2.0).exp()
    }

    /// A line's share of all the scores that the trace alone gives.
    pub fn share(&self, line: Line) -> f64 {
        self.nearness(line).powi(2) / self.total.max(1.0)
    }

    /// The lines at which its chain has a null for a value.
    pub fn null_carriers(&self, catalog: &Catalog) -> impl Iterator<Item = Line> {
        let steps = self.stored.steps.iter().filter(|step| step.value.as_deref() == Some(NULL));
        steps.filter_map(|step| {
            Some(Line { file: self.file_of(&step.location, catalog)?, number: step.location.line })
        })
    }

    /// Its chain, with files spelled as the report spells them.
    pub fn steps(&self, catalog: &Catalog) -> Vec<Step> {
        let respelt = |mut step: Step| {
            if let Some(file) = self.file_of(&step.location, catalog) {
                step.location.file = catalog.files[file as usize].path.into();
            }
            step
        };
        self.stored.steps.iter().cloned().map(Step::from).map(respelt).collect()
    }

    fn file_of(&self, location: &Location, catalog: &Catalog) -> Option<u32> {
        catalog.pooled(self.stored.files.iter().find(|file| file.name == location.file)?)
    }
}
