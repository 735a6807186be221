//! The run that an answer from a trace is about, and those answers as JSON.

use culprit_analyzer::trace::{Explanation, LineValues};
use serde_json::{Value, json};

use crate::json::{VERSION, at, list, place, step};

#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Traced<'a> {
    pub case: &'a str,
    /// How it failed, if it did.
    pub failure: Option<&'a str>,
    /// The passing case that it was compared with.
    pub neighbour: Option<&'a str>,
    /// Whether it was compared with a good build's run of the same case instead.
    pub has_good_trace: bool,
    pub events: u64,
    /// How long the traced run took.
    pub seconds: f64,
    /// Whether it printed and ended as it does untraced.
    pub is_faithful: bool,
    pub warnings: &'a [String],
}

pub fn chain_json(explanation: &Explanation, run: &Traced) -> String {
    document(
        run,
        json!({
            "summary": explanation.summary,
            "steps": list(&explanation.steps, step),
            "lines": list(&explanation.lines, place),
        }),
    )
}

pub fn values_json(line: &LineValues, run: &Traced) -> String {
    let pair = |(text, value): &(String, String)| json!({"text": text, "value": value});
    let visits = list(
        &line.visits,
        |visit| json!({"visit": visit.visit, "read": list(&visit.read, pair), "written": list(&visit.written, pair)}),
    );
    document(run, at(&line.location, json!({"visit_count": line.visit_count, "visits": visits})))
}

fn document(run: &Traced, mut fields: Value) -> String {
    fields["version"] = VERSION.into();
    fields["warnings"] = run.warnings.into();
    fields["run"] = json!({
        "name": run.case,
        "failure": run.failure,
        "neighbour": run.neighbour,
        "compared_with_good": run.has_good_trace,
        "events": run.events,
        "seconds": run.seconds,
        "faithful": run.is_faithful,
    });
    format!("{fields:#}\n")
}
