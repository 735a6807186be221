//! What programs left in a store, for the tests of the runtime.

// Each test binary uses its own part of this module.
#![allow(dead_code)]

pub mod example;

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use culprit_format::sites::Role;
use culprit_store::{Bits, Record, Selection, Snapshot, Store};
use serde_json::Value;

use crate::support::Project;

pub const CLANG: &str = env!("CULPRIT_BUILT_CLANG");

pub struct Recorded {
    pub snapshot: Snapshot,
    /// In the order in which they started.
    pub records: Vec<Record>,
}

impl Recorded {
    /// Of the project's default store, which must be undamaged.
    pub fn by(project: &Project) -> Self {
        let recorded = Self::at(&project.path("culprit.out"));
        assert_eq!(recorded.snapshot.warnings(), [""; 0]);
        recorded
    }

    pub fn at(store: &Path) -> Self {
        let snapshot = Store::open(store).unwrap().snapshot(&Selection::default()).unwrap();
        let all = |count| Bits::from_fn(count, |_| true);
        let parts = snapshot.parts().iter().map(|part| part.records(&all(part.run_count())));
        let mut records: Vec<_> = parts.flat_map(Result::unwrap).collect();
        records.sort_by_key(|record| record.run.started);
        Self { snapshot, records }
    }

    /// The lines of the written conditions that a run evaluated.
    pub fn lines_reached(&self, record: &Record) -> BTreeSet<u32> {
        let lines = record.units.iter().flat_map(|seen| {
            let sites = self.snapshot.units()[&seen.unit].sites().map(|(_, site)| site);
            let by_outcome: Vec<_> =
                sites.flat_map(|site| std::iter::repeat_n(site, site.shape.outcomes())).collect();
            let reached = seen.outcomes.iter().map(move |&outcome| by_outcome[outcome as usize]);
            reached.filter(|site| site.role == Role::Condition).map(|site| site.position.line)
        });
        lines.collect()
    }

    /// How many runs the stored ones stand for.
    pub fn weight(&self, counts: impl Fn(&Record) -> bool) -> u64 {
        let counted = self.records.iter().filter(|record| counts(record));
        counted.map(|record| u64::from(record.run.weight)).sum()
    }
}

/// The first line of a source file with this comment.
pub fn line_with(source: &str, comment: &str) -> Option<u32> {
    (1..).zip(source.lines()).find(|(_, line)| line.contains(comment)).map(|(number, _)| number)
}

/// The line with the comment `fault` must be among the first three of the reading list.
pub fn assert_fault_leads(project: &Project, report: &Value, file: &str) {
    let line = line_with(&fs::read_to_string(project.path(file)).unwrap(), "/* fault").unwrap();
    let mut leading = report["lines"].as_array().unwrap().iter().take(3);
    let is_found = leading.any(|entry| entry["file"] == file && entry["line"] == line);
    assert!(is_found, "{file}:{line} does not lead {}", report["lines"]);
}
