//! Lists of the user's cases, by what became of them.

use culprit_analyzer::report::Findings;

use crate::wording::some_of;

pub struct List {
    pub label: String,
    pub known: Vec<String>,
    /// Counts those whose names were not kept too.
    total: usize,
}

impl List {
    pub fn new(label: impl Into<String>, known: Vec<String>) -> Self {
        Self { label: label.into(), total: known.len(), known }
    }

    /// "a, b and 3 more".
    pub fn names(&self, most: usize) -> String {
        let shown = &self.known[..most.min(self.known.len())];
        match self.total - shown.len() {
            0 => some_of(shown, most),
            more => format!("{} and {more} more", shown.join(", ")),
        }
    }
}

/// Those that are not empty.
pub fn lists(findings: &Findings) -> Vec<List> {
    let others = &findings.other_cases;
    let of_files = findings
        .accounts
        .iter()
        .filter(|account| account.specimens.own.as_ref().is_some_and(|own| own.length.is_some()));
    // In a suite most cases are meant to pass. Among crashing files, one that does is news.
    let is_news = others.passing_count <= of_files.map(|account| account.inputs.len()).sum();
    let passing = if is_news { others.passing.clone() } else { Vec::new() };
    let excluded = others.excluded.iter().map(|(name, why)| format!("{name} ({why})"));
    let lists = [
        List {
            total: others.passing_count.max(passing.len()),
            ..List::new("did not fail", passing)
        },
        List::new("no verdict", excluded.collect()),
        List::new("unclear which bug", others.unassigned.clone()),
    ];
    lists.into_iter().filter(|list| !list.known.is_empty()).collect()
}
