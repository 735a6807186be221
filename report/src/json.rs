//! The report for scripts. Fields may be added, but none is renamed or removed.

use std::path::Path;

use culprit_analyzer::report::{
    Confidence, Findings, Help, OtherCases, RankedPredicate, Report, Specimen, Suspect, Trial,
    TriedChange, Verdict,
};
use culprit_analyzer::trace::Step;
use culprit_format::sites::PredicateId;
use culprit_store::Location;
use serde_json::{Value, json};

use crate::answer::Answer;
use crate::breakpoint::Breakpoint;
use crate::context::Context;
use crate::debugger::debugging;
use crate::{diff, shell, since, story};

pub const VERSION: u32 = 1;

/// Of a report that knows no chain.
pub fn json(report: &Report, context: &Context) -> String {
    findings_json(&report.clone().into(), context)
}

pub fn findings_json(findings: &Findings, context: &Context) -> String {
    let (report, runs) = (&findings.report, findings.report.runs);
    let document = json!({
        "version": VERSION,
        "metric": report.metric,
        "warnings": report.warnings,
        "runs": {
            "total": runs.passing + runs.failing + runs.excluded,
            "passing": runs.passing,
            "failing": runs.failing,
            "excluded": runs.excluded,
        },
        "predicates": list(&report.predicates, predicate),
        "bugs": Answer::all(findings).map(|answer| bug(&answer, context)).collect::<Value>(),
        "other_inputs": other_inputs(&findings.other_cases),
        "lines": list(&report.lines, line),
        "neighbours": report.neighbours.as_ref().map(|neighbours| json!({
            "smallest_failing": neighbours.smallest_failing.to_string_lossy(),
            "nearest_passing": neighbours.nearest_passing.as_deref().map(Path::to_string_lossy),
        })),
    });
    format!("{document:#}\n")
}

pub fn list<T>(items: &[T], convert: impl Fn(&T) -> Value) -> Value {
    items.iter().map(convert).collect()
}

fn id(id: &PredicateId) -> Value {
    id.to_string().into()
}

pub fn place(location: &Location) -> Value {
    json!({"file": location.file, "line": location.line, "function": location.function})
}

/// An object with a location's fields and others.
pub fn at(location: &Location, mut fields: Value) -> Value {
    if let (Value::Object(fields), Value::Object(place)) = (&mut fields, place(location)) {
        fields.extend(place);
    }
    fields
}

fn predicate(predicate: &RankedPredicate) -> Value {
    let trial = predicate.verdict.trial();
    let untested = match &predicate.verdict {
        Verdict::Untested(reason) => reason.as_ref(),
        _ => None,
    };
    let fields = json!({
        "id": id(&predicate.id),
        "column": predicate.location.column,
        "kind": predicate.kind.name(),
        "text": predicate.text,
        "score": finite(predicate.score),
        "verdict": predicate.verdict.name(),
        "untested_because": untested,
        "forcing": trial.as_ref().map(forcing),
        "importance": predicate.importance,
        "increase": predicate.increase,
        "increase_interval": predicate.increase_interval,
        "support": predicate.support,
        "distance": predicate.distance,
        "true_failing": predicate.counts.true_failing,
        "true_passing": predicate.counts.true_passing,
        "observed_failing": predicate.counts.observed_failing,
        "observed_passing": predicate.counts.observed_passing,
        "same_as": predicate.same_as.as_ref().map(id),
    });
    at(&predicate.location, fields)
}

fn forcing(trial: &Trial) -> Value {
    json!({
        "failing_tried": trial.failing_tried,
        "cured": trial.cured,
        "skipped_work": trial.skipped_work,
        "passing_tried": trial.passing_tried,
        "passing_changed": trial.passing_changed,
    })
}

/// DStar is infinite for a perfect predictor, and JSON has no such number.
fn finite(score: f64) -> f64 {
    score.clamp(f64::MIN, f64::MAX)
}

fn bug(answer: &Answer, context: &Context) -> Value {
    let Answer { report, bug, account, .. } = *answer;
    let leading = bug.predicates.first().and_then(|id| story::find(report, *id));
    let breakpoint = leading.map(|leading| {
        Breakpoint::new(leading, context.sources.text(&leading.location.file)).instruction
    });
    let reproduction = bug.example.reproduction.as_ref();
    let stack = bug.crash.iter().flat_map(|crash| &crash.stack);
    json!({
        "failing": bug.failing,
        "incidental": bug.incidental,
        "failure": bug.example.failure,
        "crash": bug.crash.as_ref().and_then(|crash| crash.location()).map(place),
        "stack": stack.filter_map(|frame| frame.location.as_ref()).map(place).collect::<Value>(),
        "other_crashes": list(&bug.other_crashes, |(place, runs)| at(place, json!({"failing": runs}))),
        "input": bug.example.name,
        "confidence": match bug.confidence {
            Confidence::None => "none",
            Confidence::Weak => "weak",
            Confidence::Strong => "strong",
        },
        "predicates": list(&bug.predicates, id),
        "origins": list(&bug.origins, |origin| at(&origin.location, json!({"event": origin.event}))),
        "repairs": list(&bug.repairs, |repair| {
            at(&repair.location, json!({"change": repair.change, "forcing": forcing(&repair.trial)}))
        }),
        "dismissed": list(&bug.dismissed, id),
        "reproduce": reproduction.map(|each| shell::reproduce(each, &context.directory).join(" ")),
        "breakpoint": breakpoint,
        "probability": account.probability,
        "lines": list(&account.lines, line),
        "since": since::json(account),
        "summary": account.summary,
        "steps": list(&account.steps, step),
        "traced": account.specimens.traced.as_ref().map(specimen),
        "inputs": account.inputs,
        "smallest_failing": account.specimens.smallest.as_ref().map(specimen),
        "nearest_passing": account.specimens.nearest_passing.as_ref().map(specimen),
        "experiment": account.experiment.as_ref().map(|tried| experiment(tried, context)),
        "would_help": list(&account.helps, help),
        "debug": debugging(answer, context).map(|it| it.command.join(" ")),
    })
}

fn specimen(specimen: &Specimen) -> Value {
    json!({
        "name": specimen.name,
        "made_up": specimen.is_made_up,
        "file": specimen.path.as_deref().map(Path::to_string_lossy),
        "args": list(&specimen.arguments, |word| word.to_string_lossy().into()),
    })
}

fn experiment(tried: &TriedChange, context: &Context) -> Value {
    let (before, after) = diff::before_and_after(tried, &context.sources).unzip();
    let fields = json!({
        "change": tried.change,
        "before": before,
        "after": after,
        "forcing": forcing(&tried.trial),
        "passing_spared": tried.spared,
        "doubts": tried.doubts,
    });
    at(&tried.location, fields)
}

fn help(help: &Help) -> Value {
    json!(match help {
        Help::Sanitizer => "sanitizer",
        Help::GoodBuild => "good_build",
        Help::Exploring => "explore",
        Help::Experiments => "confirm",
        Help::PassingInputs => "passing_inputs",
    })
}

fn other_inputs(others: &OtherCases) -> Value {
    json!({
        "passing": others.passing,
        "passing_count": others.passing_count,
        "excluded": list(&others.excluded, |(name, reason)| json!({"name": name, "reason": reason})),
        "unassigned": others.unassigned,
    })
}

fn line(suspect: &Suspect) -> Value {
    let Suspect { location, suspicion, bug, reason } = suspect;
    at(location, json!({"suspicion": suspicion, "bug": bug, "reason": reason}))
}

pub fn step(step: &Step) -> Value {
    let fields = json!({
        "visit": step.visit,
        "text": step.text,
        "value": step.value,
        "via": step.via.name(),
        "feeds": step.feeds,
        "deed": step.deed,
        "folded": step.folded,
    });
    at(&step.location, fields)
}
