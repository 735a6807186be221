//! The stored traces of one bug's failures, by the catalog's lines.

use culprit_store::{StoredTrace, TracedFile};
use rustc_hash::FxHashMap;

use crate::program::catalog::{Catalog, Line};
use crate::runs::counted::{Cohort, CountedRuns};
use crate::trace::{Measure, Measures, Step};

pub struct TracedFailure<'a> {
    /// An index into the studied failures.
    pub failure: usize,
    pub stored: &'a StoredTrace,
    lines: FxHashMap<Line, Measures>,
    /// The cost of the line that the trace alone would have read first.
    least_cost: f32,
}

/// Smallest input first.
pub fn of_cohort<'a>(
    counted: &CountedRuns,
    cohort: &Cohort,
    traces: &'a [StoredTrace],
) -> Vec<TracedFailure<'a>> {
    let traced = |failure: usize| {
        let run = counted.endings.failures[failure].record.run.id;
        let stored = traces.iter().find(|trace| trace.run == run)?;
        let lines = lines_of(stored, &counted.catalog);
        let least_cost =
            lines.values().map(|it| it.get(Measure::Lent)).fold(Measure::Lent.absent(), f32::min);
        Some(TracedFailure { failure, stored, lines, least_cost })
    };
    cohort.members.iter().filter_map(traced).collect()
}

fn lines_of(stored: &StoredTrace, catalog: &Catalog) -> FxHashMap<Line, Measures> {
    let files: Vec<_> = stored.files.iter().map(|file| pooled(file, catalog)).collect();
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

/// As in the catalog, a file may go by many paths, but its name and contents stay.
fn pooled(file: &TracedFile, catalog: &Catalog) -> Option<u32> {
    let alike = (0..).zip(&catalog.files).filter(|(_, known)| {
        known.checksum == file.checksum && known.absolute.file_name() == file.absolute.file_name()
    });
    alike.min_by_key(|(_, known)| known.absolute != file.absolute).map(|(index, _)| index)
}

impl TracedFailure<'_> {
    pub fn ran(&self, line: Line) -> Option<Measures> {
        self.lines.get(&line).copied()
    }

    pub fn at(&self, line: Line) -> Measures {
        self.ran(line).unwrap_or_default()
    }

    /// From 1 for the line that the trace alone would have read first, down to 0.
    pub fn nearness(&self, line: Line) -> f64 {
        f64::from((self.least_cost - self.at(line).get(Measure::Lent)) / 2.0).exp()
    }

    /// Its chain, with files spelled as the report spells them.
    pub fn steps(&self, catalog: &Catalog) -> Vec<Step> {
        let respelt = |mut step: Step| {
            let file = self.stored.files.iter().find(|file| file.name == step.location.file);
            if let Some(file) = file.and_then(|file| pooled(file, catalog)) {
                step.location.file = catalog.files[file as usize].path.into();
            }
            step
        };
        self.stored.steps.iter().cloned().map(Step::from).map(respelt).collect()
    }
}
