//! Merges the bugs' ranked lines into one reading list.

use rustc_hash::FxHashSet;

use crate::diagnosis::Diagnosis;
use crate::report::{Confidence, Suspect};
use crate::story;

pub const MOST_LINES: usize = 50;

/// The bugs take turns in proportion to their claims, each adding its best line not yet listed.
pub fn list(diagnoses: &[Diagnosis]) -> Vec<Suspect> {
    let mut turns: Vec<(f64, usize)> = (diagnoses.iter().enumerate())
        .flat_map(|(bug, diagnosis)| {
            (0..MOST_LINES).map(move |turn| (claim(diagnosis) / (turn as f64 + 0.5), bug))
        })
        .collect();
    turns.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut listed = FxHashSet::default();
    let chosen = turns.into_iter().filter_map(|(_, bug)| {
        Some((bug, diagnoses[bug].lines.iter().find(|line| listed.insert(line.line))?))
    });
    let suspects = chosen.take(MOST_LINES).map(|(bug, line)| {
        let suspicion = (line.log_score - diagnoses[bug].lines[0].log_score).exp();
        let (diagnosis, catalog) = (&diagnoses[bug], &diagnoses[bug].evidence().catalog);
        let column = line
            .predicate
            .map_or(0, |(condition, _)| catalog.site_of(condition.predicate).table.position.column);
        let location = catalog.location(line.line, column, line.function);
        Suspect { location, suspicion, bug, reason: story::reason(diagnosis, line) }
    });
    suspects.collect()
}

/// Grows slowly with the number of failures, so that a rare bug is not buried by a common one.
fn claim(diagnosis: &Diagnosis) -> f64 {
    let trust = if diagnosis.confidence == Confidence::None { 0.25 } else { 1.0 };
    trust * diagnosis.study.cohort.all.failing.ln_1p()
}
