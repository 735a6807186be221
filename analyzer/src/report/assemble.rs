//! Puts the report together.

use std::collections::BTreeSet;

use culprit_store::{Result, Snapshot};

use crate::program::catalog::{Catalog, File};
use crate::program::source_version::SourceVersion;
use crate::report::findings::{Account, Findings, OtherCases};
use crate::report::particulars;
use crate::report::predicate_table;
use crate::report::reading_list;
use crate::report::since;
use crate::report::story;
use crate::report::value::{Bug, Report};
use crate::report::warnings;
use crate::runs::counted::CountedRuns;
use crate::score::metric::Metric;
use crate::score::options::Request;
use crate::score::ranked_bug::RankedBug;

pub fn assemble(
    snapshot: &Snapshot,
    counted: &CountedRuns,
    ranked_bugs: &[RankedBug],
    request: &Request,
) -> Result<Findings> {
    let options = &request.options;
    let rows = predicate_table::rank(counted, ranked_bugs, options);
    let bugs: Vec<_> = ranked_bugs.iter().map(|ranked| story::tell(ranked, snapshot)).collect();
    let named = bugs
        .iter()
        .flat_map(|bug| bug.predicates.iter().chain(&bug.dismissed))
        .chain(&options.include)
        .copied()
        .collect();
    let report = Report {
        metric: options.metric.name(),
        warnings: [snapshot.warnings().to_vec(), warnings::about(&counted.endings, ranked_bugs)]
            .concat(),
        runs: counted.endings.counts,
        predicates: predicate_table::describe(counted, ranked_bugs, &rows, options.top, &named),
        lines: match options.metric {
            Metric::Culprit => reading_list::merge(ranked_bugs),
            _ if ranked_bugs.is_empty() => Vec::new(),
            _ => reading_list::lines_in_order(counted, &rows),
        },
        files: source_versions(&counted.catalog, &bugs),
        bugs,
        neighbours: None,
    };
    let accounts =
        ranked_bugs.iter().enumerate().map(|(bug, ranked)| account(ranked, bug, request));
    let mut findings =
        Findings { report, accounts: accounts.collect(), other_cases: OtherCases::default() };
    particulars::add(&mut findings, ranked_bugs, snapshot)?;
    Ok(findings)
}

fn account(ranked: &RankedBug, bug: usize, request: &Request) -> Account {
    let lines = reading_list::of_bug(ranked, bug);
    let (counted, traced) = (ranked.counted(), ranked.traced.first());
    Account {
        probability: ranked.probability,
        since: request.changes.as_ref().map(|it| since::of_bug(ranked, it, lines.len())),
        lines,
        summary: traced.map(|it| it.stored.summary.clone()).unwrap_or_default(),
        steps: traced.map(|it| it.steps(&counted.catalog)).unwrap_or_default(),
        traced: traced.map(|it| counted.endings.failures[it.failure].record.run.name.clone()),
        ..Account::default()
    }
}

/// Every pooled file, and again under any other path by which a crash knows it.
fn source_versions(catalog: &Catalog, bugs: &[Bug]) -> Vec<SourceVersion> {
    let version = |path: &str, file: &File| SourceVersion {
        file: path.to_owned(),
        absolute: file.absolute.clone(),
        checksum: file.checksum,
    };
    let crashes = bugs.iter().flat_map(|bug| &bug.crash);
    let frames = crashes.flat_map(|it| [&it.stack, &it.allocated, &it.freed]).flatten();
    let paths: BTreeSet<_> = frames.filter_map(|it| Some(&it.location.as_ref()?.file)).collect();
    let aliases = paths.into_iter().filter_map(|path| {
        let file = &catalog.files[*catalog.files_at(path).first()? as usize];
        (file.path != path).then(|| version(path, file))
    });
    catalog.files.iter().map(|file| version(file.path, file)).chain(aliases).collect()
}
