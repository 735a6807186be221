//! The ranked table of predicates, with every figure that the report shows for them.

use culprit_format::sites::PredicateId;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Options;
use crate::diagnosis::Diagnosis;
use crate::evidence::{Condition, Evidence};
use crate::gauge::Gauge;
use crate::metric::{Metric, Spectrum};
use crate::report::{Counts, RankedPredicate, ValueBin, ValueSpread, Verdict};
use crate::statistics::Split;

const MOST_BINS: usize = 24;

#[derive(Clone, Copy)]
pub struct Row {
    pub condition: Condition,
    pub score: f64,
}

/// Every predicate that was ever true, best first.
pub fn rank(evidence: &Evidence, diagnoses: &[Diagnosis], options: &Options) -> Vec<Row> {
    let mut scored: FxHashMap<u32, Row> = FxHashMap::default();
    if options.metric == Metric::Culprit {
        for (condition, score) in diagnoses.iter().flat_map(Diagnosis::scores) {
            let row = scored.entry(condition.predicate).or_insert(Row { condition, score });
            if score > row.score {
                *row = Row { condition, score };
            }
        }
    }
    let failures = evidence.all_failures();
    let row = |predicate: u32| {
        if let Some(row) = scored.get(&predicate) {
            return Some(*row);
        }
        let condition = if evidence.catalog.site_of(predicate).is_value() {
            evidence.gauge(predicate)?;
            evidence.measure(predicate, &failures)?.condition
        } else {
            Condition { predicate, threshold: None }
        };
        let spectrum = spectrum(evidence, condition);
        if spectrum.holds.total() == 0.0 {
            return None;
        }
        let distance =
            (options.metric == Metric::Proximity).then(|| distance(evidence, predicate)).flatten();
        let score = options.metric.score(spectrum, distance, options.falloff).unwrap_or(0.0);
        Some(Row { condition, score })
    };
    let mut rows: Vec<Row> =
        (0..evidence.catalog.predicates.len() as u32).filter_map(row).collect();
    let place = |row: &Row| {
        let site = evidence.catalog.site_of(row.condition.predicate);
        let path = evidence.catalog.files[site.line.file as usize].path;
        (path, site.line.number, site.table.position.column, id(evidence, row.condition))
    };
    rows.sort_by(|a, b| b.score.total_cmp(&a.score).then_with(|| place(a).cmp(&place(b))));
    rows
}

/// The first `top` rows in full, or all if it is 0, and those in `wanted` wherever they stand.
pub fn describe(
    evidence: &Evidence,
    diagnoses: &[Diagnosis],
    rows: &[Row],
    top: usize,
    wanted: &FxHashSet<PredicateId>,
) -> Vec<RankedPredicate> {
    let mut first_with_runs = FxHashMap::default();
    let shown = rows.iter().enumerate().filter(|(index, row)| {
        top == 0 || *index < top || wanted.contains(&id(evidence, row.condition))
    });
    let described = shown.map(|(_, &Row { condition, score })| {
        let id = id(evidence, condition);
        let site = evidence.catalog.site_of(condition.predicate);
        let spectrum = spectrum(evidence, condition);
        let Spectrum { holds, reached, .. } = spectrum;
        let first = *first_with_runs.entry(evidence.count(condition)).or_insert(id);
        RankedPredicate {
            id,
            location: evidence.catalog.location_of(site),
            kind: site.table.kind,
            role: site.table.role,
            text: evidence.text(condition),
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
            distance: distance(evidence, condition.predicate),
            verdict: verdict(diagnoses, condition),
            same_as: (first != id).then_some(first),
            values: evidence
                .gauge(condition.predicate)
                .and_then(|gauge| spread(evidence, gauge, condition)),
        }
    });
    described.collect()
}

fn id(evidence: &Evidence, condition: Condition) -> PredicateId {
    evidence.catalog.predicates[condition.predicate as usize].table.id
}

fn spectrum(evidence: &Evidence, condition: Condition) -> Spectrum {
    let reached = evidence.catalog.predicates[condition.predicate as usize].reached;
    let runs = evidence.census.counts;
    Spectrum {
        holds: evidence.count(condition).split(),
        reached: evidence.counts[reached as usize].split(),
        all: Split { failing: runs.failing as f64, passing: runs.passing as f64 },
    }
}

/// The mean distance in lines to the crashes that have a line, unless any is in another file.
fn distance(evidence: &Evidence, predicate: u32) -> Option<f64> {
    let line = evidence.catalog.site_of(predicate).line;
    let path = evidence.catalog.files[line.file as usize].path;
    let (mut lines, mut crashes) = (0.0, 0.0);
    for (location, &count) in &evidence.census.crashes {
        let Some(location) = location else { continue };
        if location.file != path {
            return None;
        }
        lines += f64::from(location.line.abs_diff(line.number)) * count as f64;
        crashes += count as f64;
    }
    (crashes > 0.0).then(|| lines / crashes)
}

/// The strongest verdict that any bug gave it.
fn verdict(diagnoses: &[Diagnosis], condition: Condition) -> Verdict {
    let strength = |verdict: &&Verdict| match verdict {
        Verdict::Cause(_) => 0,
        Verdict::Gate(_) => 1,
        Verdict::Bystander(_) => 2,
        Verdict::Untested(_) => 3,
    };
    let verdicts = diagnoses.iter().filter_map(|diagnosis| diagnosis.verdict(condition));
    verdicts.min_by_key(strength).cloned().unwrap_or(Verdict::Untested(None))
}

fn spread(evidence: &Evidence, gauge: &Gauge, condition: Condition) -> Option<ValueSpread> {
    let threshold = condition.threshold?;
    let value = |key| evidence.value(condition.predicate, key);
    let filled: Vec<_> = gauge.bins.iter().filter_map(|bin| Some((bin.span?, bin.own))).collect();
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
        at_least: evidence.is_at_least(condition.predicate),
        bins,
    })
}
