//! The report as one self-contained page.
//!
//! This module prepares plain data. The template escapes all of it, and the script only reorders
//! and hides rows, so none of the user's text is ever read as markup.

mod card;
mod charts;
mod listing;

use culprit_analyzer::report::{Findings, RankedPredicate, Report, Verdict};
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior};
use serde_json::{Value, json};

use crate::answer;
use crate::context::Context;
use crate::escape::printable;
use crate::wording::{self, mention, place};
use crate::{story, triage};
use card::Cards;
use listing::Listing;

// These keep the page small, however large the store is.
const MOST_BUGS: usize = 20;
const MOST_ROWS: usize = 200;
const MOST_PLOTS: usize = 20;
const MOST_WARNINGS: usize = 20;
const MOST_NAMES: usize = 200;

/// Of a report that knows no chain.
pub fn html(report: &Report, context: &Context) -> String {
    findings_html(&report.clone().into(), context)
}

pub fn findings_html(findings: &Findings, context: &Context) -> String {
    let report = &findings.report;
    let (answers, made_up) = answer::divide(findings);
    let told = &answers[..answers.len().min(MOST_BUGS)];
    let listing = Listing::new(report, told, &context.sources);
    let mut cards = Cards::new(context, &listing);
    let asides = made_up.iter().take(MOST_BUGS).map(|it| story::aside(it.bug, &context.directory));
    let has_specimens = findings.accounts.iter().any(|it| it.specimens.smallest.is_some());
    let lines = report.lines.iter().map(|line| {
        let mut entry = listing.entry(line);
        entry["bug"] =
            answers.iter().position(|it| it.index == line.bug).map(|index| index + 1).into();
        entry
    });
    let ranking = story::ranking(report);
    let rows = ranking.iter().take(MOST_ROWS).enumerate();
    let warnings = report.warnings.iter().take(MOST_WARNINGS).cloned();
    let mut data = json!({
        "runs": wording::runs(report.runs),
        "metric": report.metric,
        "warnings": warnings.chain(context.sources.notes()).collect::<Value>(),
        "bugs": told.iter().map(|answer| cards.card(answer)).collect::<Value>(),
        "bug_count": answers.len(),
        "other_cases": other_cases(findings),
        "incidental": asides.collect::<Value>(),
        "neighbours": if has_specimens { Vec::new() } else { story::neighbours(report, context) },
        "lines": lines.collect::<Value>(),
        "rows": rows.map(|(index, each)| row(report, each, index, &listing)).collect::<Value>(),
        "row_count": ranking.len(),
        "files": listing.files(),
    });
    make_printable(&mut data);

    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.add_global("style", include_str!("page.css"));
    environment.add_global("script", include_str!("page.js"));
    let page = environment.render_named_str("page.html", include_str!("page.html"), Serde(data));
    page.expect("the template is built in") + "\n"
}

fn other_cases(findings: &Findings) -> Value {
    let list = |it: &triage::List| json!([it.label, it.names(MOST_NAMES)]);
    triage::lists(findings).iter().map(list).collect()
}

fn row(report: &Report, predicate: &RankedPredicate, index: usize, listing: &Listing) -> Value {
    let same: Vec<_> = story::equivalents(report, predicate).into_iter().map(mention).collect();
    let is_tested = predicate.verdict != Verdict::Untested(None);
    json!({
        "id": predicate.id.to_string(),
        "text": predicate.text,
        "place": place(&predicate.location),
        "anchor": listing.anchor(&predicate.location),
        "function": predicate.location.function,
        "kind": predicate.kind.name(),
        "verdict": predicate.verdict.name(),
        "forcing": is_tested.then(|| wording::forcing(&predicate.verdict)),
        "score": format!("{:.3}", predicate.score),
        "increase": format!("{:.2}", predicate.increase),
        "failing": predicate.counts.true_failing,
        "passing": predicate.counts.true_passing,
        "evidence": format!("{} ({}).", wording::contrast(predicate.counts), wording::increase(predicate)),
        "same": wording::some_of(&same, 3),
        "bar": charts::bar(predicate, report.runs),
        "plot": (index < MOST_PLOTS).then(|| charts::plot(predicate)),
    })
}

fn make_printable(value: &mut Value) {
    match value {
        Value::String(text) => *text = printable(text),
        Value::Array(items) => items.iter_mut().for_each(make_printable),
        Value::Object(fields) => fields.values_mut().for_each(make_printable),
        _ => {}
    }
}
