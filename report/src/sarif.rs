//! The report as SARIF 2.1.0: one result per bug, at the line to look at.
//!
//! GitHub shows `codeFlows` but not `stacks`, and a related location only if the message links to it.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use culprit_analyzer::report::{Findings, Report, Verdict};
use culprit_store::{Location, normalised};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde_json::{Value, json};

use crate::answer::{self, Answer};
use crate::context::Context;
use crate::escape::printable;
use crate::span::{self, Extent};
use crate::wording::{place, some_of};
use crate::{diff, shell, specimen, story};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const ROOT_NAME: &str = "SRCROOT";
const RESERVED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');
const MOST_FRAMES: usize = 32;
/// How many of the other places the message links to.
const MOST_LINKED: usize = 3;

/// Each rule's id, level and description.
const RULES: [(&str, &str, &str); 3] = [
    ("cause", "error", "The mistake behind a failure is probably here."),
    ("suspect", "warning", "This is the best guess at the mistake behind a failure."),
    ("failure", "note", "Runs fail here, and nothing is known to explain it."),
];

struct Log<'a> {
    context: &'a Context,
    root: PathBuf,
}

/// Of a report that knows no chain.
pub fn sarif(report: &Report, context: &Context, root: Option<&Path>) -> String {
    findings_sarif(&report.clone().into(), context, root)
}

/// Paths are relative to `root`, which defaults to the repository that holds the sources.
pub fn findings_sarif(findings: &Findings, context: &Context, root: Option<&Path>) -> String {
    let report = &findings.report;
    let root =
        root.map_or_else(|| source_root(report, context), |root| context.directory.join(root));
    let log = Log { context, root: normalised(&root) };
    let rules = RULES.map(|(id, level, text)| {
        let text = json!({"text": text});
        json!({
            "id": id,
            "shortDescription": text,
            "fullDescription": text,
            "help": text,
            "defaultConfiguration": {"level": level},
        })
    });
    let notice = |text: &String| json!({"level": "warning", "message": message(text)});
    let (own, made_up) = answer::divide(findings);
    let (results, unplaced): (Vec<_>, Vec<_>) =
        (own.iter().map(|answer| log.result(answer, false)))
            .chain(made_up.iter().map(|answer| log.result(answer, true)))
            .partition(|result| result["locations"][0].is_object());
    // Code scanning refuses a result that has no place.
    let unplaced =
        unplaced.iter().map(|result| json!({"level": "error", "message": result["message"]}));
    let notices: Value = report.warnings.iter().map(notice).chain(unplaced).collect();
    let document = json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "Culprit", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "invocations": [{"executionSuccessful": true, "toolExecutionNotifications": notices}],
            "originalUriBaseIds": {ROOT_NAME: {"uri": format!("file://{}", uri(&log.root.join("")))}},
            "columnKind": "unicodeCodePoints",
            "results": results,
        }],
    });
    format!("{document:#}\n")
}

impl Log<'_> {
    fn result(&self, answer: &Answer, is_made_up: bool) -> Value {
        let bug = answer.bug;
        let leading = bug.predicates.first().and_then(|id| story::find(answer.report, *id));
        let is_confirmed = || {
            let condition = answer.headline().and_then(|it| answer.condition_at(&it.location));
            condition.is_some_and(|it| matches!(it.verdict, Verdict::Cause(_)))
        };
        let rule = match answer.odds() {
            _ if answer.headline().is_none() => 2,
            Some(_) if answer.is_sure() => 0,
            None if is_confirmed() => 0,
            _ => 1,
        };
        // A place's id is its rank, and the crash has none.
        let ranked =
            answer.account.lines.iter().map(|it| (&it.location, it.reason.as_str())).zip(1..);
        let crash = answer.crash().map(|crash| ((crash, bug.example.failure.as_str()), 0));
        let related = ranked.chain(crash).map(|((location, reason), id): (_, u32)| {
            let mut location = self.location(location, Extent::Expression);
            location["id"] = id.into();
            location["message"] = message(reason);
            location
        });
        let marked = answer.mark().map(|mark| (mark.location, mark.extent));
        let primary = marked.or(answer.crash().map(|crash| (crash, Extent::Postfix)));
        let mut result = json!({
            "ruleId": RULES[rule].0,
            "ruleIndex": rule,
            "level": RULES[rule].1,
            "message": {"text": self.account(answer, is_made_up)},
            "locations": [primary.map(|(location, extent)| self.location(location, extent))],
            "relatedLocations": related.collect::<Value>(),
            "occurrenceCount": bug.failing.max(1),
            "properties": {"probability": answer.account.probability, "madeUp": is_made_up},
        });
        if let Some(flow) = self.flow(answer) {
            result["codeFlows"] = json!([{"threadFlows": [{"locations": flow}]}]);
        }
        if let Some(leading) = leading {
            result["partialFingerprints"] = json!({"predicate/v1": leading.id.to_string()});
        }
        if let Some(crash) = bug.crash.as_ref().filter(|crash| crash.location().is_some()) {
            let places = crash.stack.iter().filter_map(|frame| frame.location.as_ref());
            let frame = |place| json!({"location": self.location(place, Extent::Postfix)});
            let frames: Value = places.take(MOST_FRAMES).map(frame).collect();
            result["stacks"] = json!([{"message": message(&crash.kind), "frames": frames}]);
        }
        result
    }

    /// The result's message, with links.
    fn account(&self, answer: &Answer, is_made_up: bool) -> String {
        let (account, here) = (answer.account, &self.context.directory);
        let link = |location, id: usize| format!("[{}]({id})", literal(&place(location)));
        let at = answer.crash().map(|crash| format!(" at {}", link(crash, 0)));
        let mut lines = vec![format!("{}{}.", literal(&answer.failure()), at.unwrap_or_default())];
        if let Some(why) = crate::why::of_headline(answer) {
            lines[0] += &format!(" {}", literal(&why));
            lines.push(literal(&answer.sureness()));
        }
        for (other, rank) in answer.others().iter().take(MOST_LINKED).zip(2..) {
            lines.push(format!(
                "Place {rank} is {}: {}.",
                link(&other.location, rank),
                literal(&other.reason)
            ));
        }
        let mut plain = Vec::from_iter(crate::since::sentence(account));
        if let Some(tried) = &account.experiment {
            let edit = diff::before_and_after(tried, &self.context.sources);
            let shown =
                edit.as_ref().map(|(before, after)| format!(" `{before}` becomes `{after}`."));
            plain.push(diff::outcome(tried, edit.is_some()) + &shown.unwrap_or_default());
        }
        if is_made_up {
            plain.push("Only made-up inputs show it.".into());
        } else if !account.inputs.is_empty() {
            plain.push(format!("It shows in {}.", some_of(&account.inputs, MOST_LINKED)));
        }
        if let Some(traced) = &account.specimens.traced {
            plain.push(format!(
                "The path's values are those of {}.",
                specimen::mention(traced, here)
            ));
        }
        let own = account.specimens.own.as_ref().and_then(|own| own.reproduction.as_ref());
        if let Some(run) = own.or(answer.bug.example.reproduction.as_ref()) {
            plain.push(format!("Reproduce it with `{}`.", shell::reproduce(run, here).join(" ")));
        }
        lines.extend(plain.iter().chain(&answer.help()).map(|line| literal(line)));
        lines.join("\n")
    }

    /// The chain or, without one, the crash's stack; both in the order in which they happened.
    fn flow(&self, answer: &Answer) -> Option<Value> {
        let steps = answer.account.steps.iter();
        let mut flow: Vec<_> = steps.map(|step| (&step.location, answer.deed(step))).collect();
        if let Some(crash) = answer.bug.crash.as_ref().filter(|_| flow.is_empty()) {
            let mut deed = crash.kind.clone();
            for location in
                crash.stack.iter().filter_map(|it| it.location.as_ref()).take(MOST_FRAMES)
            {
                let called = format!("`{}` is called", location.function);
                flow.push((location, std::mem::replace(&mut deed, called)));
            }
        }
        let step = |(location, deed): &(&Location, String)| {
            let mut location = self.location(location, Extent::Expression);
            location["message"] = message(deed);
            json!({"location": location})
        };
        (!flow.is_empty()).then(|| flow.iter().rev().map(step).collect())
    }

    fn location(&self, location: &Location, extent: Extent) -> Value {
        let sources = &self.context.sources;
        let path = sources.path(&location.file).unwrap_or(Path::new(&location.file));
        let artifact = match path.strip_prefix(&self.root).unwrap_or(path) {
            outside if outside.is_absolute() => json!({"uri": format!("file://{}", uri(outside))}),
            inside => json!({"uri": uri(inside), "uriBaseId": ROOT_NAME}),
        };
        let mut region = json!({"startLine": location.line.max(1)});
        if let Some(line) = sources.line(location) {
            let span = span::bytes(line, location.column, extent);
            let column = |end| {
                let before = String::from_utf8_lossy(&line[..end]);
                before.trim_start_matches('\u{feff}').chars().count() + 1
            };
            region["startColumn"] = column(span.start).into();
            region["endColumn"] = column(span.end).into();
        }
        json!({
            "physicalLocation": {"artifactLocation": artifact, "region": region},
            "logicalLocations": [{"name": location.function, "kind": "function"}],
        })
    }
}

fn message(text: &str) -> Value {
    json!({"text": literal(text)})
}

/// Single braces would mark a placeholder, and bare brackets a link.
fn literal(text: &str) -> String {
    printable(text).replace('{', "{{").replace('}', "}}").replace('[', "\\[").replace(']', "\\]")
}

fn uri(path: &Path) -> String {
    percent_encode(path.as_os_str().as_bytes(), RESERVED).to_string()
}

/// The reader's Git repository if it holds the first file, in a nested checkout or not. Else that
/// file's repository, the reader's folder if it holds the file, or the folder where it was compiled.
fn source_root(report: &Report, context: &Context) -> PathBuf {
    let here = context.directory.as_path();
    let first = report.lines.first().map(|suspect| &suspect.location.file);
    let file = first.or(report.files.first().map(|version| &version.file));
    let Some((file, path)) = file.and_then(|file| Some((file, context.sources.path(file)?))) else {
        return here.into();
    };
    let is_checkout = |folder: &&Path| folder.join(".git").exists();
    let readers = here.ancestors().find(is_checkout).filter(|folder| path.starts_with(folder));
    let mut checkouts = path.ancestors().filter(is_checkout);
    let innermost = checkouts.next();
    let superproject = checkouts.take_while(|folder| folder.join(".gitmodules").is_file()).last();
    let repository = readers.or(superproject).or(innermost);
    let compiled = path.ancestors().find(|folder| folder.join(file) == path && *folder != path);
    repository.or(path.starts_with(here).then_some(here)).or(compiled).unwrap_or(here).into()
}
