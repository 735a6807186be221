//! The report as one self-contained page.
//!
//! This module prepares plain data. The template escapes all of it, and the script only reorders
//! and hides rows, so none of the user's text is ever read as markup.

mod charts;
mod listing;

use culprit_analyzer::report::{RankedPredicate, Report, Suspect, Verdict};
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior};
use serde_json::{Value, json};

use crate::context::Context;
use crate::escape::printable;
use crate::story::{self, Body, Story};
use crate::wording::{self, mention, place};
use listing::Listing;

// These keep the page small, however large the store is.
const MOST_BUGS: usize = 20;
const MOST_ROWS: usize = 200;
const MOST_PLOTS: usize = 20;
const MOST_WARNINGS: usize = 20;

pub fn html(report: &Report, context: &Context) -> String {
    let (bugs, incidental) = story::divide(report);
    let told = &bugs[..bugs.len().min(MOST_BUGS)];
    let stories: Vec<_> = told.iter().map(|bug| Story::new(report, bug, context)).collect();
    let listing = Listing::new(report, told, &context.sources);
    let ranking = story::ranking(report);
    let rows = ranking.iter().take(MOST_ROWS).enumerate();
    let warnings = report.warnings.iter().take(MOST_WARNINGS).cloned();
    let mut data = json!({
        "runs": wording::runs(report.runs),
        "metric": report.metric,
        "warnings": warnings.chain(context.sources.notes()).collect::<Value>(),
        "bugs": stories.iter().map(|story| bug(story, context)).collect::<Value>(),
        "bug_count": bugs.len(),
        "incidental": incidental.into_iter().take(MOST_BUGS).map(story::aside).collect::<Value>(),
        "neighbours": story::neighbours(report, context),
        "lines": report.lines.iter().map(|line| suspect(line, &listing)).collect::<Value>(),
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

fn bug(story: &Story, context: &Context) -> Value {
    let facts = story.facts.iter().map(|fact| match &fact.body {
        Body::Prose(prose) => json!({"topic": fact.topic, "text": prose, "is_command": false}),
        Body::Command(words) => {
            json!({"topic": fact.topic, "text": words.join(" "), "is_command": true})
        }
    });
    json!({
        "title": story.title,
        "standing": story.standing,
        "finding": story.finding,
        "place": story.leading.map(|leading| place(&leading.location)),
        "excerpts": listing::excerpts(&story.marks, &context.sources),
        "facts": facts.collect::<Value>(),
        "plot": story.leading.and_then(charts::plot),
    })
}

fn suspect(suspect: &Suspect, listing: &Listing) -> Value {
    json!({
        "place": place(&suspect.location),
        "anchor": listing.anchor(&suspect.location),
        "code": listing.code(&suspect.location),
        "reason": suspect.reason,
        "bug": suspect.bug + 1,
        "suspicion": charts::shade(suspect.suspicion),
    })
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
