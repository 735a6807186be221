//! Merges the bugs' ranked lines into one reading list.

use rustc_hash::FxHashSet;

use crate::diagnosis::Diagnosis;
use crate::report::{Confidence, Suspect};
use crate::story;

pub const MOST_LINES: usize = 50;

/// Each line goes by its share of its bug's suspicion, times that bug's claim on the reader.
pub fn list(diagnoses: &[Diagnosis]) -> Vec<Suspect> {
    let mut entries = Vec::new();
    for (bug, diagnosis) in diagnoses.iter().enumerate() {
        let best = diagnosis.lines.first().map_or(0.0, |line| line.log_score);
        for (rank, line) in diagnosis.lines.iter().take(MOST_LINES).enumerate() {
            let suspicion = (line.log_score - best).exp();
            entries.push((claim(diagnosis) / (rank as f64 + 0.5), bug, line, suspicion));
        }
    }
    entries.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut listed = FxHashSet::default();
    let distinct = entries.into_iter().filter(|(_, _, line, _)| listed.insert(line.line));
    let suspects = distinct.take(MOST_LINES).map(|(_, bug, line, suspicion)| {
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
