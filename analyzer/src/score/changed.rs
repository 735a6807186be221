//! How much likelier a line is to be the fault for having changed.

use rustc_hash::FxHashSet;

use crate::program::catalog::{Catalog, Line};
use crate::program::changes::{Change, ChangedLines, Marks};
use crate::score::traced::TracedFailure;
use crate::trace::Measure;

/// Three in four regressions are taken to be in what changed, and the rest to be exposed by it.
const ODDS: f64 = 3.0;

/// The changes since a revision, by the catalog's lines.
pub struct Marked<'a>(Vec<Option<&'a Marks>>);

impl<'a> Marked<'a> {
    pub fn new(changes: Option<&'a ChangedLines>, catalog: &Catalog) -> Self {
        Self(catalog.files.iter().map(|file| changes?.marks_in(&file.absolute)).collect())
    }

    pub fn change_at(&self, line: Line) -> Option<&'a Change> {
        self.0[line.file as usize]?.at(line.number)
    }
}

/// The lines that differ from a revision or a good build, among those that a bug's failures ran.
pub struct Changed {
    lines: FxHashSet<Line>,
    log_odds: f64,
}

impl Changed {
    /// The fewer have changed, the more each is favoured.
    pub fn among(
        ran: impl ExactSizeIterator<Item = Line>,
        marked: &Marked,
        traced: &[TracedFailure],
    ) -> Self {
        let is_edited = |line| traced.iter().any(|it| it.at(line).get(Measure::Edited) > 0.0);
        let all = ran.len();
        let lines: FxHashSet<_> =
            ran.filter(|line| marked.change_at(*line).is_some() || is_edited(*line)).collect();
        let others_for_each = (all - lines.len()) as f64 / lines.len().max(1) as f64;
        Self { lines, log_odds: (ODDS * others_for_each.max(1.0)).ln() }
    }

    pub fn log_odds(&self, line: Line) -> f64 {
        if self.lines.contains(&line) { self.log_odds } else { 0.0 }
    }
}
