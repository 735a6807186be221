//! The tools. Each asks the runner what its command does, and keeps what an agent needs of the JSON.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use culprit_analyzer::Request;
use culprit_analyzer::report::{Account, SourceVersion};
use culprit_report::{Context, Sources};
use culprit_runner::attempt::{Attempt, Effect};
use culprit_runner::investigation::{Investigation, Settings};
use culprit_runner::why::{Inquiry, Unanswered};
use rmcp::handler::server::common::schema_for_type;
use rmcp::model::{JsonObject, Tool, ToolAnnotations};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::call::Call;
use super::pages::Answer;
use super::parameters::{Diagnose, OneRun, TryChange, ValuesAt, Verify, Why, seconds, visit};
use crate::commands::since::SinceOption;
use crate::commands::verify::Replay;
use crate::commands::why::traced;

/// Clients commonly give up on a call after a minute.
const BUDGET: Duration = Duration::from_secs(30);
/// Of more visits to a line, the first and the last are kept.
const VISITS: u64 = 1000;
const CASES_A_PAGE: usize = 8;
/// The lines that a bug's probability is about.
const LEADING_LINES: usize = 3;
const BUG_FIELDS: [&str; 12] = [
    "failure",
    "crash",
    "failing",
    "incidental",
    "probability",
    "summary",
    "experiment",
    "traced",
    "smallest_failing",
    "nearest_passing",
    "would_help",
    "reproduce",
];

type Work = dyn Fn(&Call, JsonObject) -> Result<Answer> + Send + Sync;

pub struct Offer {
    pub tool: Tool,
    pub work: Box<Work>,
}

pub fn all() -> Vec<Offer> {
    vec![
        offer(
            "diagnose",
            "Find the line that makes a C program fail. Runs the cases, makes up others near them, \
             traces the failure and experiments on it. Gives each bug's likeliest lines, the \
             probability that the fault is among them, and the chain of values from the failure \
             back. Stores the runs for the other tools.",
            diagnose,
        ),
        offer(
            "why",
            "Trace one run, and give the chain of statements behind its failure or behind a value, \
             from the end backwards, with real values.",
            why,
        ),
        offer(
            "values_at",
            "List what a line read and wrote at each visit in one run, the latest visit first. It \
             does the job of a print statement, without a rebuild.",
            values_at,
        ),
        offer(
            "try_change",
            "Test a change to one line on the cases that `diagnose` stored, in a private copy. Tells \
             which failures it cures, and which passing cases it breaks or changes. Edits no file.",
            try_change,
        ),
        offer(
            "verify",
            "After you have edited the source and rebuilt with `culprit cc`, replay the stored \
             cases. `verified` is true if the failures are gone and nothing newly fails.",
            verify,
        ),
    ]
}

fn offer<P: DeserializeOwned + JsonSchema + 'static>(
    name: &'static str,
    description: &'static str,
    work: fn(&Call, P) -> Result<Answer>,
) -> Offer {
    let mut schema = JsonObject::clone(&schema_for_type::<P>());
    schema.remove("title");
    schema.insert("additionalProperties".into(), false.into());
    schema["properties"]["cursor"] = json!({
        "type": "string",
        "description": "An answer's next_cursor, for its next page. Nothing is run again.",
    });
    let hints = ToolAnnotations::new().destructive(false).open_world(false);
    Offer {
        tool: Tool::new(name, description, schema).with_annotations(hints),
        work: Box::new(move |call, arguments| {
            work(call, serde_json::from_value(arguments.into())?)
        }),
    }
}

fn diagnose(
    call: &Call,
    Diagnose { cases, budget, seed, runs, since }: Diagnose,
) -> Result<Answer> {
    let (target, store) = (cases.target()?, call.store()?);
    ensure!(
        !target.command.is_empty() || target.ctest.is_some(),
        r#"give `command`, such as ["./prog", "@@"] with `inputs`, or else `ctest`"#
    );
    let mut settings = Settings::default();
    settings.recipes = culprit_compiler::recipes().ok();
    settings.budget = seconds("budget", budget)?.or(Some(BUDGET));
    (settings.seed, settings.runs, settings.setup) = (seed, runs, call.setup.clone());
    settings.setup.test.clone_from(&cases.test);
    if let Some(rule) = cases.rule()? {
        store.set_rule(rule)?;
    }
    let mut request = Request::default();
    request.changes = SinceOption { since }.changes()?;
    let findings = Investigation::new(&store, settings, &|event| call.observe(event))
        .diagnose(&target, &request)?;

    let context = context(&findings.report.files)?;
    let report: Value = serde_json::from_str(&culprit_report::findings_json(&findings, &context))?;
    let bug = |bug: &Value| {
        let mut kept: Value = BUG_FIELDS.iter().map(|&name| (name, bug[name].clone())).collect();
        let (lines, inputs) = (items(&bug["lines"]), items(&bug["inputs"]));
        kept["sure"] = (bug["probability"].as_f64() >= Some(Account::SURE)).into();
        kept["lines"] = quoted(&lines[..lines.len().min(LEADING_LINES)], &context);
        kept["steps"] = quoted(items(&bug["steps"]), &context);
        kept["inputs"] = inputs[..inputs.len().min(CASES_A_PAGE)].into();
        kept["input_count"] = inputs.len().into();
        kept
    };
    let fields = json!({
        "runs": report["runs"],
        "warnings": report["warnings"],
        "bugs": items(&report["bugs"]).iter().map(bug).collect::<Value>(),
        "lines": quoted(items(&report["lines"]), &context),
    });
    Ok(Answer { fields, lists: &[("bugs", 2), ("lines", 10)] })
}

fn why(call: &Call, Why { at, value, run }: Why) -> Result<Answer> {
    ensure!(at.is_some() || value.is_none(), "`value` is on a line; give that as `at`");
    let at = at.as_deref().map(visit).transpose()?.map(|visit| (visit, value));
    let answer = inquiry(call, run)?.why(&call.store()?, at).map_err(unanswered)?;
    let context = context(&answer.found.files)?;
    let mut fields: Value =
        serde_json::from_str(&culprit_report::chain_json(&answer.found, &traced(&answer)))?;
    for name in ["steps", "lines"] {
        fields[name] = quoted(items(&fields[name]), &context);
    }
    Ok(Answer { fields, lists: &[("steps", 25), ("lines", 10)] })
}

fn values_at(call: &Call, ValuesAt { at, run }: ValuesAt) -> Result<Answer> {
    let at = visit(&at)?;
    let mut answer = inquiry(call, run)?.values(&call.store()?, &at, VISITS).map_err(unanswered)?;
    answer.found.visits.reverse();
    let mut fields: Value =
        serde_json::from_str(&culprit_report::values_json(&answer.found, &traced(&answer)))?;
    quote(&mut fields, &context(std::slice::from_ref(&answer.found.source))?);
    Ok(Answer { fields, lists: &[("visits", 20)] })
}

fn try_change(call: &Call, TryChange { at, change }: TryChange) -> Result<Answer> {
    let mut attempt = Attempt::new(visit(&at)?, change, culprit_compiler::recipes()?);
    attempt.setup = call.setup.clone();
    call.begin("Building a changed copy and running the cases", 0);
    let mut tried = attempt.run(&call.store()?.snapshot(&Default::default())?)?;
    // What speaks against the change belongs on the first page.
    tried.failing.sort_by_key(|case| case.effect == Effect::Cured);
    tried.passing.sort_by_key(|case| Reverse(case.effect));
    let mut effects = BTreeMap::<_, usize>::new();
    for case in tried.failing.iter().chain(&tried.passing) {
        *effects.entry(case.effect).or_default() += 1;
    }
    let mut fields = serde_json::to_value(tried)?;
    fields["effects"] = serde_json::to_value(effects)?;
    Ok(Answer {
        fields,
        lists: &[("failing", CASES_A_PAGE), ("passing", CASES_A_PAGE), ("bypassed", 10)],
    })
}

fn verify(call: &Call, Verify { command, strict, cwd, timeout }: Verify) -> Result<Answer> {
    let command = command.into_iter().map(OsString::from).collect();
    let timeout = seconds("timeout", timeout)?;
    let replay = Replay { strict, tries: None, top: CASES_A_PAGE, cwd, timeout, command };
    let checkup = replay.check(&call.store()?, &call.setup, None, |cases| {
        call.begin("Verifying", cases as u64);
        || call.step()
    })?;
    let mut fields = serde_json::to_value(&checkup.findings)?;
    fields["verified"] = checkup.is_verified()?.into();
    let lists = &[
        ("fixed", 3),
        ("still_failing", CASES_A_PAGE),
        ("newly_failing", CASES_A_PAGE),
        ("changed", CASES_A_PAGE),
        ("unsure", CASES_A_PAGE),
        ("skipped", 3),
    ];
    Ok(Answer { fields, lists })
}

fn inquiry(call: &Call, OneRun { run, cases }: OneRun) -> Result<Inquiry> {
    let mut inquiry = Inquiry::default();
    (inquiry.target, inquiry.rule) = (cases.target()?, cases.rule()?);
    (inquiry.run, inquiry.test, inquiry.setup) = (run, cases.test, call.setup.clone());
    call.begin("Tracing", 0);
    Ok(inquiry)
}

fn unanswered(error: Unanswered) -> anyhow::Error {
    match error {
        Unanswered::NothingStored(what) => {
            anyhow!("no {what} is stored; call `diagnose` first, or give `command` and `inputs`")
        }
        other => other.into(),
    }
}

fn context(files: &[SourceVersion]) -> Result<Context> {
    let directory = env::current_dir()?;
    Ok(Context { sources: Sources::load(files, &[], &directory), directory })
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn quoted(places: &[Value], context: &Context) -> Value {
    let mut places = places.to_vec();
    places.iter_mut().for_each(|place| quote(place, context));
    places.into()
}

/// Adds the text of the line that an object names, which saves the agent a look.
fn quote(place: &mut Value, context: &Context) {
    let line = place["file"].as_str().zip(place["line"].as_u64());
    place["source"] = line.and_then(|(file, line)| context.sources.quote(file, line as u32)).into();
}
