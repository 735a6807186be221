//! The report as SARIF 2.1.0: one result per bug, with its share of the reading list.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use culprit_analyzer::report::{Bug, Report};
use culprit_store::{Location, normalised};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde_json::{Value, json};

use crate::context::Context;
use crate::escape::printable;
use crate::span::{self, Extent};
use crate::story::{Body, Story};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const ROOT_NAME: &str = "SRCROOT";
const RESERVED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');
const MOST_FRAMES: usize = 32;

/// Each rule's id, level and description.
const RULES: [(&str, &str, &str); 3] = [
    ("cause", "error", "Forcing this condition false cures the failures."),
    ("suspect", "warning", "This condition predicts the failures; it is not shown to cause them."),
    ("failure", "note", "Runs fail here, and no condition is known to explain it."),
];

struct Log<'a> {
    report: &'a Report,
    context: &'a Context,
    root: PathBuf,
}

/// Paths are relative to `root`, which defaults to the repository that holds the sources.
pub fn sarif(report: &Report, context: &Context, root: Option<&Path>) -> String {
    let root =
        root.map_or_else(|| source_root(report, context), |root| context.directory.join(root));
    let log = Log { report, context, root: normalised(&root) };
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
    let (results, unplaced): (Vec<_>, Vec<_>) = (report.bugs.iter().enumerate())
        .map(|(index, bug)| log.result(index, bug))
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
    fn result(&self, index: usize, bug: &Bug) -> Value {
        let story = Story::new(self.report, bug, self.context);
        let rule = match story.standing {
            "cause" => 0,
            _ if story.leading.is_some() => 1,
            _ => 2,
        };
        let mut text = format!("{}. {}: {}.", story.title, story.standing, story.finding);
        for fact in &story.facts {
            text += &match &fact.body {
                Body::Prose(prose) => format!(" {prose}"),
                Body::Command(words) if fact.topic == "debug" => format!(" `{}`", words.join(" ")),
                Body::Command(words) => format!(" Reproduce it with `{}`.", words.join(" ")),
            };
        }
        let suspects = self.report.lines.iter().filter(|suspect| suspect.bug == index);
        let related = suspects.enumerate().map(|(id, suspect)| {
            let mut location = self.location(&suspect.location, Extent::Expression);
            location["id"] = id.into();
            location["message"] = message(&suspect.reason);
            location
        });
        let primary = story.marks.first().map(|mark| self.location(mark.location, mark.extent));
        let mut result = json!({
            "ruleId": RULES[rule].0,
            "ruleIndex": rule,
            "level": RULES[rule].1,
            "message": message(&text),
            "locations": [primary],
            "relatedLocations": related.collect::<Value>(),
            "occurrenceCount": bug.failing.max(1),
        });
        if let Some(leading) = story.leading {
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

/// Braces are doubled, since single ones mark placeholders.
fn message(text: &str) -> Value {
    json!({"text": printable(text).replace('{', "{{").replace('}', "}}")})
}

fn uri(path: &Path) -> String {
    percent_encode(path.as_os_str().as_bytes(), RESERVED).to_string()
}

/// The Git repository of the first file, else the reader's folder if it holds that file, else the
/// folder in which the file was compiled.
fn source_root(report: &Report, context: &Context) -> PathBuf {
    let here = context.directory.as_path();
    let first = report.lines.first().map(|suspect| &suspect.location.file);
    let file = first.or(report.files.first().map(|version| &version.file));
    let Some((file, path)) = file.and_then(|file| Some((file, context.sources.path(file)?))) else {
        return here.into();
    };
    let repository = path.ancestors().find(|folder| folder.join(".git").exists());
    let compiled = path.ancestors().find(|folder| folder.join(file) == path && *folder != path);
    repository.or(path.starts_with(here).then_some(here)).or(compiled).unwrap_or(here).into()
}
