//! The ranked table of predicates, with every figure that the report shows for them.

use culprit_format::sites::PredicateId;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::report::value::{Counts, RankedPredicate, ValueBin, ValueSpread};
use crate::runs::counted::{Condition, CountedRuns};
use crate::runs::histogram::Histogram;
use crate::runs::split::Split;
use crate::runs::verdict::Verdict;
use crate::score::metric::{Metric, Spectrum};
use crate::score::options::Options;
use crate::score::ranked_bug::RankedBug;

const MOST_BINS: usize = 24;

#[derive(Clone, Copy)]
pub struct Row {
    pub condition: Condition,
    pub score: f64,
}

/// Every predicate outside test code that was ever true, best first.
pub fn rank(counted: &CountedRuns, ranked_bugs: &[RankedBug], options: &Options) -> Vec<Row> {
    let mut scored: FxHashMap<u32, Row> = FxHashMap::default();
    if options.metric == Metric::Culprit {
        for (condition, score) in ranked_bugs.iter().flat_map(RankedBug::scores) {
            let row = scored.entry(condition.predicate).or_insert(Row { condition, score });
            if score > row.score {
                *row = Row { condition, score };
            }
        }
    }
    let failures = counted.all_failures();
    let row = |predicate: u32| {
        if let Some(row) = scored.get(&predicate) {
            return Some(*row);
        }
        let site =
            Some(counted.catalog.site_of(predicate)).filter(|it| !counted.catalog.is_test(it))?;
        let condition = if site.is_value() {
            counted.histogram(predicate)?;
            counted.measure(predicate, &failures)?.condition
        } else {
            Condition { predicate, threshold: None }
        };
        let spectrum = spectrum(counted, condition);
        if spectrum.holds.total() == 0.0 {
            return None;
        }
        let distance =
            (options.metric == Metric::Proximity).then(|| distance(counted, predicate)).flatten();
        let score = options.metric.score(spectrum, distance, options.falloff).unwrap_or(0.0);
        Some(Row { condition, score })
    };
    let mut rows: Vec<Row> = (0..counted.catalog.predicates.len() as u32).filter_map(row).collect();
    let place = |row: &Row| {
        let site = counted.catalog.site_of(row.condition.predicate);
        let path = counted.catalog.files[site.line.file as usize].path;
        (path, site.line.number, site.table.position.column, id(counted, row.condition))
    };
    rows.sort_by(|a, b| b.score.total_cmp(&a.score).then_with(|| place(a).cmp(&place(b))));
    rows
}

/// The first `top` rows in full, or all if it is 0, and those in `wanted` wherever they stand.
pub fn describe(
    counted: &CountedRuns,
    ranked_bugs: &[RankedBug],
    rows: &[Row],
    top: usize,
    wanted: &FxHashSet<PredicateId>,
) -> Vec<RankedPredicate> {
    let mut first_with_runs = FxHashMap::default();
    let shown = rows.iter().enumerate().filter(|(index, row)| {
        top == 0 || *index < top || wanted.contains(&id(counted, row.condition))
    });
    let described = shown.map(|(_, &Row { condition, score })| {
        let id = id(counted, condition);
        let site = counted.catalog.site_of(condition.predicate);
        let spectrum = spectrum(counted, condition);
        let Spectrum { holds, reached, .. } = spectrum;
        let first = *first_with_runs.entry(counted.count(condition)).or_insert(id);
        RankedPredicate {
            id,
            location: counted.catalog.location_of(site),
            kind: site.table.kind,
            role: site.table.role,
            text: counted.text(condition),
            score,
            counts: Counts {
                true_failing: holds.failing as u64,
                true_passing: holds.passing as u64,
                observed_failing: reached.failing as u64,
                observed_passing: reached.passing as u64,
            },
            importance: spectrum.importance(),
            increase: holds.increase(reached),
            increase_interval: holds.increase_interval(reached),
            support: spectrum.support(),
            distance: distance(counted, condition.predicate),
            verdict: verdict(ranked_bugs, condition),
            same_as: (first != id).then_some(first),
            values: counted
                .histogram(condition.predicate)
                .and_then(|histogram| spread(counted, histogram, condition)),
        }
    });
    described.collect()
}

fn id(counted: &CountedRuns, condition: Condition) -> PredicateId {
    counted.catalog.predicates[condition.predicate as usize].table.id
}

fn spectrum(counted: &CountedRuns, condition: Condition) -> Spectrum {
    let reached = counted.catalog.predicates[condition.predicate as usize].reached;
    let runs = counted.endings.counts;
    Spectrum {
        holds: counted.count(condition).split(),
        reached: counted.counts[reached as usize].split(),
        all: Split { failing: runs.failing as f64, passing: runs.passing as f64 },
    }
}

/// The mean distance in lines to the crashes that have a line, unless any is in another file.
fn distance(counted: &CountedRuns, predicate: u32) -> Option<f64> {
    let line = counted.catalog.site_of(predicate).line;
    let (mut lines, mut crashes) = (0.0, 0.0);
    for (location, &count) in &counted.endings.crashes {
        let Some(location) = location else { continue };
        if !counted.catalog.files_at(&location.file).contains(&line.file) {
            return None;
        }
        lines += f64::from(location.line.abs_diff(line.number)) * count as f64;
        crashes += count as f64;
    }
    (crashes > 0.0).then(|| lines / crashes)
}

/// The strongest verdict that any bug gave it.
fn verdict(ranked_bugs: &[RankedBug], condition: Condition) -> Verdict {
    let strength = |verdict: &&Verdict| match verdict {
        Verdict::Cause(_) => 0,
        Verdict::Gate(_) => 1,
        Verdict::Bystander(_) => 2,
        Verdict::Untested(_) => 3,
    };
    let verdicts = ranked_bugs.iter().filter_map(|ranked| ranked.verdict(condition));
    verdicts.min_by_key(strength).cloned().unwrap_or(Verdict::Untested(None))
}

fn spread(
    counted: &CountedRuns,
    histogram: &Histogram,
    condition: Condition,
) -> Option<ValueSpread> {
    let threshold = condition.threshold?;
    let value = |key| counted.value(condition.predicate, key);
    let filled: Vec<_> =
        histogram.bins.iter().filter_map(|bin| Some((bin.span?, bin.own))).collect();
    let (below, above) = filled.split_at(filled.partition_point(|((low, _), _)| *low < threshold));
    let groups = [below, above]
        .into_iter()
        .flat_map(|side| side.chunks(side.len().div_ceil(MOST_BINS / 2).max(1)));
    let bins = groups.map(|group| {
        let ends = [value(group[0].0.0), value(group[group.len() - 1].0.1)];
        ValueBin {
            least: ends[0].min(ends[1]),
            greatest: ends[0].max(ends[1]),
            failing: group.iter().map(|(_, count)| count.failing).sum(),
            passing: group.iter().map(|(_, count)| count.passing).sum(),
        }
    });
    let mut bins: Vec<_> = bins.collect();
    bins.sort_by_key(|bin| bin.least);
    Some(ValueSpread {
        threshold: value(threshold),
        at_least: counted.is_at_least(condition.predicate),
        bins,
    })
}
