//! Repairs: small changes to a line, made at run time, that a real fix might resemble.
//!
//! Counts cannot point at a line that is wrong in every run, such as a size that is always one too
//! small. But a change there cures the failures and leaves the passing runs alone, and few changes
//! elsewhere do both.

use culprit_format::sites::Shape;
use culprit_store::{Change, Trial};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::diagnosis::Diagnosis;
use crate::evidence::{Condition, Evidence};

const OF_VALUES: [Change; 4] =
    [Change::Increment, Change::Decrement, Change::Double, Change::Halve];
/// A macro can put hundreds of sites on one line. Those with the best predicates are tried.
const MOST_PER_LINE: usize = 32;

/// A repair that was tried.
#[derive(Clone, Copy)]
pub struct Repair {
    pub predicate: u32,
    pub trial: Trial,
    pub change: Change,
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
    /// How surely it cures the failures with the work still done, from 0 to 1.
    pub fn cures(&self) -> f64 {
        self.on_failing(self.trial.cured.saturating_sub(self.trial.skipped_work))
    }

    /// How surely it cures them and changes no passing run. Here it may skip their work, as a
    /// restored check would.
    pub fn cures_harmlessly(&self) -> f64 {
        let Trial { cured, passing_tried, passing_changed, .. } = self.trial;
        let unchanged = f64::from(passing_tried.saturating_sub(passing_changed));
        self.on_failing(cured) * ((unchanged + 1.0) / (f64::from(passing_tried) + 2.0)).powi(2)
    }

    /// The chance that two more failing inputs would do as `count` of those tried did.
    fn on_failing(&self, count: u32) -> f64 {
        (f64::from(count) / (f64::from(self.trial.failing_tried) + 1.0)).powi(2)
    }

    /// Whether no input spoke against it.
    pub fn is_flawless(&self) -> bool {
        self.trial.cured == self.trial.failing_tried && self.trial.passing_changed == 0
    }

    pub fn is_inert(&self) -> bool {
        self.trial.unchanged == self.trial.failing_tried
    }

    /// As a phrase: "adding 1 to `n`".
    pub fn describe(&self, evidence: &Evidence) -> String {
        let site = evidence.catalog.site_of(self.predicate).table;
        let subject = match (&site.shape, self.change) {
            (Shape::Value { text, .. }, _) => text.clone(),
            (_, Change::Invert) => site.predicates()[0].text(site),
            _ => evidence.text(Condition { predicate: self.predicate, threshold: None }),
        };
        match self.change {
            Change::Falsify => format!("going the other way when `{subject}`"),
            Change::Invert => format!("reversing `{subject}`"),
            Change::Increment => format!("adding 1 to `{subject}`"),
            Change::Decrement => format!("taking 1 from `{subject}`"),
            Change::Double => format!("doubling `{subject}`"),
            Change::Halve => format!("halving `{subject}`"),
        }
    }
}
