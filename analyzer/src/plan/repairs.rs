//! Which repairs to try on a bug's leading lines.

use culprit_format::sites::Shape;
use culprit_store::Change;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::score::ranked_bug::RankedBug;

const OF_VALUES: [Change; 4] =
    [Change::Increment, Change::Decrement, Change::Double, Change::Halve];
/// A macro can put hundreds of sites on one line. Those with the best predicates are tried.
const MOST_PER_LINE: usize = 32;
/// So many of a line's repairs make a turn. Each further turn waits as long again as its first did.
const AT_ONCE: usize = 8;

/// The repairs of so many leading lines, each as its turn, a predicate and its change.
pub fn candidates(ranked: &RankedBug, lines: usize) -> Vec<(usize, u32, Change)> {
    let catalog = &ranked.counted().catalog;
    let ranks: FxHashMap<_, _> =
        ranked.lines.iter().take(lines).map(|scored| scored.line).zip(0..).collect();
    let mut by_rank = vec![Vec::new(); ranks.len()];
    let mut seen_sites = FxHashSet::default();
    for scored in &ranked.predicates {
        let predicate = scored.condition().predicate;
        let site = catalog.site_of(predicate);
        let Some(&rank) = ranks.get(&site.line) else { continue };
        let changes: &[Change] = match (&site.table.shape, seen_sites.insert(site.first_atom)) {
            (Shape::Value { .. }, true) => &OF_VALUES,
            (Shape::Value { .. }, false) => &[],
            (Shape::Test(_) | Shape::Comparison { .. }, true) => &[Change::Falsify, Change::Invert],
            _ => &[Change::Falsify],
        };
        by_rank[rank].extend(changes.iter().map(|&change| (predicate, change)));
    }
    let in_turns = |(rank, line): (usize, Vec<_>)| {
        let turns = (0..MOST_PER_LINE).map(move |nth| (rank + 1) * (nth / AT_ONCE + 1) - 1);
        turns.zip(line).map(|(turn, (predicate, change))| (turn, predicate, change))
    };
    by_rank.into_iter().enumerate().flat_map(in_turns).collect()
}
