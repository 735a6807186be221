//! The sizes of the page's bars and plots, as percentages.

use culprit_analyzer::report::{RankedPredicate, RunCounts, ValueBin};
use serde_json::{Value, json};

use crate::wording::failure_rates;

/// Liblit's "bug thermometer". Its length is the log of the runs in which the predicate was true.
/// Of those, so many would fail anyway, so many more surely do, perhaps do, and the rest pass.
pub fn bar(predicate: &RankedPredicate, runs: RunCounts) -> Value {
    let counts = predicate.counts;
    let (when_true, when_reached) = failure_rates(counts);
    let context = when_reached.min(when_true);
    let (low, high) = predicate.increase_interval;
    let surely = (when_reached + low).max(context).min(when_true);
    let perhaps = (when_reached + high).max(when_true).min(1.0);
    let log = |runs: u64| (runs as f64).ln_1p();
    let length = log(counts.true_failing + counts.true_passing) / log(runs.failing + runs.passing);
    json!({
        "length": percent(length),
        "context": percent(context),
        "increase": percent(surely - context),
        "interval": percent(perhaps - surely),
    })
}

/// Failing above the axis and passing below, each scaled to its own tallest bin.
pub fn plot(predicate: &RankedPredicate) -> Option<Value> {
    let spread = predicate.values.as_ref().filter(|spread| !spread.bins.is_empty())?;
    let bins = &spread.bins;
    let tallest = |runs: fn(&ValueBin) -> u64| bins.iter().map(runs).max().unwrap_or(0) as f64;
    let (most_failing, most_passing) = (tallest(|bin| bin.failing), tallest(|bin| bin.passing));
    let column = |bin: &ValueBin| {
        let (least, greatest) = (bin.least, bin.greatest);
        json!({
            "from": least.to_string(),
            "range": if least == greatest { least.to_string() } else { format!("{least} to {greatest}") },
            "failing": bin.failing,
            "passing": bin.passing,
            "up": percent(bin.failing as f64 / most_failing),
            "down": percent(bin.passing as f64 / most_passing),
        })
    };
    // The first value on the right of the line, and how many bins lie to its left.
    let edge = spread.threshold.saturating_add(i128::from(!spread.at_least));
    let share_below = |bin: &ValueBin| {
        let width = bin.greatest as f64 - bin.least as f64 + 1.0;
        ((edge as f64 - bin.least as f64) / width).clamp(0.0, 1.0)
    };
    Some(json!({
        "text": predicate.text,
        "extreme": if spread.at_least { "greatest" } else { "least" },
        "threshold": spread.threshold.to_string(),
        "position": percent(bins.iter().map(share_below).sum::<f64>() / bins.len() as f64),
        "bins": bins.iter().map(column).collect::<Value>(),
    }))
}

/// From 0 to 1. Suspicion falls so fast that in proportion only the first line would be seen.
pub fn shade(suspicion: f64) -> String {
    format!("{:.2}", suspicion.max(0.0).sqrt())
}

fn percent(share: f64) -> f64 {
    if share.is_finite() { (share * 1000.0).round() / 10.0 } else { 0.0 }
}
