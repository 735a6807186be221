//! Repairs: small changes to a line, made at run time, that a real fix might resemble.
//!
//! Counts cannot point at a line that is wrong in every run, such as a size that is always one too
//! small. But a change there cures the failures and leaves the passing runs alone, and few changes
//! elsewhere do both.

use culprit_store::{Change, Trial};

/// A repair that was tried.
#[derive(Clone, Copy)]
pub struct Repair {
    pub predicate: u32,
    pub trial: Trial,
    pub change: Change,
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
}
