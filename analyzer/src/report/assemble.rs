//! Runs every phase and puts the report together.

use culprit_store::{Result, Snapshot};

use crate::bugs::by_cause;
use crate::report::predicate_table;
use crate::report::reading_list;
use crate::report::story;
use crate::report::value::{Report, SourceVersion};
use crate::report::warnings;
use crate::runs::counted::CountedRuns;
use crate::runs::experiments::StoredExperiments;
use crate::score::metric::Metric;
use crate::score::options::Options;
use crate::score::ranked_bug::rank_bugs;

/// Ranks a store's predicates and lines, and tells each bug's story.
pub fn analyze(snapshot: &Snapshot, options: &Options) -> Result<Report> {
    let counted = CountedRuns::of(snapshot)?;
    let experiments = StoredExperiments::new(snapshot.verdicts());
    let ranked_bugs = rank_bugs(&counted, by_cause::split(&counted), &experiments, options.falloff);
    let rows = predicate_table::rank(&counted, &ranked_bugs, options);
    let bugs: Vec<_> = ranked_bugs.iter().map(|ranked| story::tell(ranked, snapshot)).collect();
    let named = bugs
        .iter()
        .flat_map(|bug| bug.predicates.iter().chain(&bug.dismissed))
        .chain(&options.include)
        .copied()
        .collect();
    let files = counted.catalog.files.iter().map(|file| SourceVersion {
        file: file.path.to_owned(),
        absolute: file.absolute.clone(),
        checksum: file.checksum,
    });
    Ok(Report {
        metric: options.metric.name(),
        warnings: [snapshot.warnings().to_vec(), warnings::about(&counted.endings, &ranked_bugs)]
            .concat(),
        runs: counted.endings.counts,
        predicates: predicate_table::describe(&counted, &ranked_bugs, &rows, options.top, &named),
        lines: match options.metric {
            Metric::Culprit => reading_list::merge(&ranked_bugs),
            _ if ranked_bugs.is_empty() => Vec::new(),
            _ => reading_list::lines_in_order(&counted, &rows),
        },
        bugs,
        files: files.collect(),
        neighbours: None,
    })
}
