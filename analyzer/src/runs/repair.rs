//! Repairs: small changes to a line, made at run time, that a real fix might resemble.
//!
//! Counts cannot point at a line that is wrong in every run, such as a size that is always one too
//! small. But a change there cures the failures and leaves the passing runs alone, and few changes
//! elsewhere do both.

use culprit_store::{Change, Signs, Trial};

/// A cure that keeps less of what was rare in the failure has made it another run.
const LEAST_RARE_KEPT: f32 = 0.5;
/// From here on a cured run is all but a stored passing run.
const ALIKE: f32 = 0.9;
/// The least harmlessness of a repair that passing runs reach and none objects to. A corrected
/// bound alters none of them, and must not lose to a guard for that.
const SPARING: f64 = 0.7;

/// A repair that was tried.
#[derive(Clone, Copy)]
pub struct Repair {
    pub predicate: u32,
    /// With every evaluation changed. Its passing inputs are only those that the change altered.
    pub trial: Trial,
    pub change: Change,
    /// `None` if it cured nothing, or was tried before signs were kept.
    pub signs: Option<Signs>,
}

impl Repair {
    /// How surely it cures the failures with the work still done, from 0 to 1.
    pub fn cures(&self) -> f64 {
        self.on_failing(self.trial.cured.saturating_sub(self.trial.skipped_work))
    }

    /// How surely it cures them and changes no passing run. Here it may skip their work, as a
    /// restored check would.
    pub fn cures_harmlessly(&self) -> f64 {
        if self.only_notices() {
            return 0.0;
        }
        let Trial { cured, passing_tried, passing_changed, .. } = self.trial;
        let unchanged = f64::from(passing_tried.saturating_sub(passing_changed));
        let witnessed = ((unchanged + 1.0) / (f64::from(passing_tried) + 2.0)).powi(2);
        let spares = passing_changed == 0 && self.signs.is_some_and(|signs| signs.reaching > 0);
        self.on_failing(cured) * if spares { witnessed.max(SPARING) } else { witnessed }
    }

    /// The share of what was rare in the failure that the cured runs still do. 0 for a dodge.
    pub fn keeps(&self) -> f64 {
        let cures = self.trial.cured > 0 || self.cures_once() > 0.0;
        if cures && !self.is_dodge() {
            self.signs.map_or(1.0, |it| it.kept_rare.into())
        } else {
            0.0
        }
    }

    /// How surely it cures them as a fix would: harmlessly, and keeping what they did.
    pub fn cures_faithfully(&self) -> f64 {
        self.cures_harmlessly() * self.keeps()
    }

    /// As [`Self::cures`], for a change to one evaluation where changing all cured nothing.
    pub fn cures_once(&self) -> f64 {
        self.signs.and_then(|signs| signs.single).map_or(0.0, |single| {
            let cured = f64::from(single.cured.saturating_sub(single.skipped_work));
            (cured / (f64::from(single.failing_tried) + 1.0)).powi(2)
        })
    }

    /// Whether it silences an assertion or a check, and leaves what that noticed.
    pub fn only_notices(&self) -> bool {
        self.signs.is_some_and(|signs| signs.only_notices)
    }

    /// Whether it steers round the failure, or makes the program read its input as another.
    pub fn is_dodge(&self) -> bool {
        let Some(signs) = self.signs else { return false };
        let cured = signs.single.map_or(self.trial.cured, |single| single.cured);
        let becomes_another_run = signs.kept_rare < LEAST_RARE_KEPT
            && (signs.likeness >= ALIKE || signs.kept < LEAST_RARE_KEPT);
        let skips_unopposed = signs.reaching == 0 && cured > 0 && self.trial.skipped_work == cured;
        signs.only_notices
            || skips_unopposed
            || becomes_another_run
            || signs.cut_short * 2 > cured
            || signs.diverted * 2 > self.trial.passing_tried
    }

    /// The chance that two more failing inputs would do as `count` of those tried did.
    fn on_failing(&self, count: u32) -> f64 {
        (f64::from(count) / (f64::from(self.trial.failing_tried) + 1.0)).powi(2)
    }

    /// Whether it is fit to show as a cure.
    pub fn is_flawless_cure(&self) -> bool {
        self.is_flawless() && self.trial.cured > 0
    }

    /// Whether no input spoke against it, and it is no dodge.
    pub fn is_flawless(&self) -> bool {
        self.trial.cured == self.trial.failing_tried
            && self.trial.passing_changed == 0
            && !self.is_dodge()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn repair(cured: u32, kept_rare: f32) -> Repair {
        let mut signs = Signs::default();
        (signs.kept_rare, signs.likeness, signs.reaching) = (kept_rare, 1.0, 10);
        let trial = Trial { failing_tried: 4, cured, passing_tried: 4, ..Trial::default() };
        Repair { predicate: 0, trial, change: Change::Falsify, signs: Some(signs) }
    }

    #[test]
    fn only_a_cure_that_leaves_the_run_itself_keeps_anything() {
        assert_eq!(repair(4, 0.75).keeps(), 0.75);
        assert_eq!(repair(0, 0.75).keeps(), 0.0);
        let dodge = repair(4, 0.25);
        assert!(dodge.is_dodge() && dodge.cures_harmlessly() > 0.0);
        assert_eq!(dodge.cures_faithfully(), 0.0);
    }
}
