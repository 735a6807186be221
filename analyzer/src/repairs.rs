//! Repairs: small changes to a line, made at run time, that a real fix might resemble.
//!
//! Counts cannot point at a line that is wrong in every run, such as a size that is always one too
//! small. But a change there cures the failures and leaves the passing runs alone, and few changes
//! elsewhere do both.

use culprit_format::sites::Shape;
use culprit_store::{Change, RepairOutcome, Trial};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::diagnosis::Diagnosis;
use crate::evidence::{Condition, Evidence};
use crate::statistics::ratio;

const OF_VALUES: [Change; 4] =
    [Change::Increment, Change::Decrement, Change::Double, Change::Halve];
/// A macro can put hundreds of sites on one line. Those with the best predicates are tried.
const MOST_PER_LINE: usize = 32;

/// A repair that was tried.
#[derive(Clone, Copy)]
pub struct Repair {
    pub predicate: u32,
    pub trial: Trial,
    pub outcome: RepairOutcome,
}

/// The repairs of so many leading lines, each as the line's rank, a predicate and its change.
pub fn candidates(diagnosis: &Diagnosis, lines: usize) -> Vec<(usize, u32, Change)> {
    let catalog = &diagnosis.evidence().catalog;
    let ranks: FxHashMap<_, _> =
        diagnosis.lines.iter().take(lines).map(|scored| scored.line).zip(0..).collect();
    let mut by_rank = vec![Vec::new(); ranks.len()];
    let mut seen_sites = FxHashSet::default();
    for scored in &diagnosis.predicates {
        let predicate = scored.condition().predicate;
        let site = catalog.site_of(predicate);
        let Some(&rank) = ranks.get(&site.line) else { continue };
        let changes: &[Change] = match (&site.table.shape, seen_sites.insert(site.first_atom)) {
            (Shape::Value { .. }, true) => &OF_VALUES,
            (Shape::Value { .. }, false) => &[],
            (Shape::Test(_) | Shape::Comparison { .. }, true) => &[Change::Falsify, Change::Invert],
            _ => &[Change::Falsify],
        };
        by_rank[rank].extend(changes.iter().map(|&change| (rank, predicate, change)));
    }
    by_rank.into_iter().flat_map(|line| line.into_iter().take(MOST_PER_LINE)).collect()
}

impl Repair {
    fn of_failing(&self, count: u32) -> f64 {
        ratio(count.into(), self.trial.failing_tried.into())
    }

    /// The share of the failing inputs that it cured, squared: a real fix cures them all.
    pub fn cures(&self) -> f64 {
        self.of_failing(self.trial.cured.saturating_sub(self.trial.skipped_work)).powi(2)
    }

    pub fn keeps_course(&self) -> f64 {
        self.of_failing(self.outcome.kept_course).powi(2)
    }

    /// The chance that one more passing input would not be among the `harmed`.
    fn spares(&self, harmed: u32) -> f64 {
        (f64::from(self.trial.passing_tried.saturating_sub(harmed) + 1)
            / f64::from(self.trial.passing_tried + 2))
        .powi(2)
    }

    pub fn cures_and_breaks_nothing(&self) -> f64 {
        self.cures() * self.spares(self.outcome.passing_failed)
    }

    pub fn cures_and_changes_nothing(&self) -> f64 {
        self.cures() * self.spares(self.trial.passing_changed)
    }

    pub fn is_unmoved(&self) -> bool {
        self.trial.unchanged == self.trial.failing_tried
    }

    /// As a clause: "adding 1 to `n` here cures 8 of 8 failing inputs".
    pub fn describe(&self, evidence: &Evidence) -> String {
        let site = evidence.catalog.site_of(self.predicate).table;
        let subject = match (&site.shape, self.outcome.change) {
            (Shape::Value { text, .. }, _) => text.clone(),
            (_, Change::Invert) => site.predicates()[0].text(site),
            _ => evidence.text(Condition { predicate: self.predicate, threshold: None }),
        };
        let action = match self.outcome.change {
            Change::Falsify => format!("going the other way when `{subject}`"),
            Change::Invert => format!("reversing `{subject}`"),
            Change::Increment => format!("adding 1 to `{subject}`"),
            Change::Decrement => format!("taking 1 from `{subject}`"),
            Change::Double => format!("doubling `{subject}`"),
            Change::Halve => format!("halving `{subject}`"),
        };
        format!(
            "{action} cures {} of {} failing inputs",
            self.trial.cured, self.trial.failing_tried
        )
    }
}
