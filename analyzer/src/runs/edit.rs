//! Edits of the source that cured failures, and how much each looks like the fix.

use culprit_store::{EditCure, EditKind, Trial};

use crate::program::catalog::Line;

/// What is left of a cure's merit for each failure that stays, and each passing input that changes.
const PER_FAILURE: f64 = 0.45;
const PER_CHANGE: f64 = 0.2;
/// And if it is of a kind that often cures by chance.
const BY_CHANCE: f64 = 0.6;

#[derive(Clone)]
pub struct Edit {
    pub line: Line,
    pub cure: EditCure,
}

impl Edit {
    pub fn cures_all(&self) -> bool {
        self.cure.trial.cured == self.cure.trial.failing_tried
    }

    /// Whether no input spoke against it.
    pub fn is_flawless(&self) -> bool {
        self.cures_all() && self.cure.trial.passing_changed == 0
    }

    pub fn is_guard(&self) -> bool {
        use EditKind::*;
        matches!(self.cure.kind, ResultCheck | NullGuard | RangeGuard | BorrowedGuard)
    }

    /// Whether no passing run was there to object.
    pub fn is_unopposed(&self) -> bool {
        self.cure.spared + self.cure.trial.passing_tried == 0
    }

    /// Whether the cured run loses lines, and the edit altered no passing run.
    pub fn avoids_unwitnessed(&self) -> bool {
        self.cure.kept < 1.0 && self.cure.trial.passing_tried == 0
    }

    /// How surely it cures the failures, from 0 to 1.
    pub fn cures(&self) -> f64 {
        let Trial { failing_tried, cured, .. } = self.cure.trial;
        let tried = f64::from(failing_tried);
        PER_FAILURE.powf(tried - f64::from(cured)) * (tried + 1.0) / (tried + 2.0)
    }

    /// How surely it cures them as a fix would: leaving other runs, and the rest of these, alone.
    pub fn cures_faithfully(&self) -> f64 {
        use EditKind::*;
        let EditCure { trial, diverted, kept, kind, .. } = self.cure;
        let diverted = f64::from(diverted) / f64::from(trial.passing_tried.max(1));
        let is_lucky = matches!(kind, RangeGuard | Skip | OtherVariable | Constant);
        self.cures()
            * PER_CHANGE.powf(trial.passing_changed.into())
            * (1.0 - diverted / 2.0)
            * f64::from(kept).midpoint(1.0)
            * if is_lucky { BY_CHANCE } else { 1.0 }
    }
}
