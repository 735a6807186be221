//! Merges the bugs' ranked lines into one reading list.

use rustc_hash::FxHashSet;

use crate::report::predicate_table::Row;
use crate::report::reasons::reason;
use crate::report::value::Suspect;
use crate::runs::counted::CountedRuns;
use crate::runs::split::ratio;
use crate::score::confidence::Confidence;
use crate::score::lines::ScoredLine;
use crate::score::ranked_bug::RankedBug;

const MOST_LINES: usize = 50;

/// The bugs take turns in proportion to their claims, each adding its best line not yet listed.
pub fn merge(ranked_bugs: &[RankedBug]) -> Vec<Suspect> {
    let mut turns: Vec<(f64, usize)> = (ranked_bugs.iter().enumerate())
        .flat_map(|(bug, ranked)| {
            (0..MOST_LINES).map(move |turn| (claim(ranked) / (turn as f64 + 0.5), bug))
        })
        .collect();
    turns.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut listed = FxHashSet::default();
    let chosen = turns.into_iter().filter_map(|(_, bug)| {
        Some((bug, ranked_bugs[bug].lines.iter().find(|line| listed.insert(line.line))?))
    });
    chosen.take(MOST_LINES).map(|(bug, line)| suspect(&ranked_bugs[bug], bug, line)).collect()
}

pub fn of_bug(ranked: &RankedBug, bug: usize) -> Vec<Suspect> {
    ranked.lines.iter().take(MOST_LINES).map(|line| suspect(ranked, bug, line)).collect()
}

fn suspect(ranked: &RankedBug, bug: usize, line: &ScoredLine) -> Suspect {
    let catalog = &ranked.counted().catalog;
    let site = line.predicate.map(|(condition, _)| catalog.site_of(condition.predicate));
    let column = site.map_or(0, |site| site.table.position.column);
    Suspect {
        location: catalog.location(line.line, column, line.function),
        suspicion: line.chance / ranked.lines[0].chance,
        bug,
        reason: reason(ranked, line),
    }
}

/// Grows slowly with the number of failures, so that a rare bug is not buried by a common one.
fn claim(ranked: &RankedBug) -> f64 {
    let trust = if ranked.confidence == Confidence::None { 0.25 } else { 1.0 };
    trust * ranked.facts.cohort.all.failing.ln_1p()
}

/// The reading list of a named metric: its predicates' lines.
pub fn lines_in_order(counted: &CountedRuns, rows: &[Row]) -> Vec<Suspect> {
    let best = rows.first().map_or(0.0, |row| row.score);
    let mut listed = FxHashSet::default();
    let sites = rows.iter().map(|row| (row, counted.catalog.site_of(row.condition.predicate)));
    let suspects = sites.filter(|(_, site)| listed.insert(site.line)).map(|(row, site)| Suspect {
        location: counted.catalog.location_of(site),
        suspicion: ratio(row.score, best).max(0.0),
        bug: 0,
        reason: format!("`{}` holds here", counted.text(row.condition)),
    });
    suspects.take(MOST_LINES).collect()
}
