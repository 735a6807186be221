//! Asking CTest for its tests and its verdicts.
//!
//! Each test is run by `ctest` itself, so that every property that bears on its verdict counts.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, Stdio};

use culprit_store::{Ending, Judgement, Run};
use serde::Deserialize;

use crate::{Error, Result};

pub const PROGRAM: &str = "ctest";
/// The properties by which a test says that it cannot run beside others.
const EXCLUSIVE_PROPERTIES: [&str; 7] = [
    "RUN_SERIAL",
    "RESOURCE_LOCK",
    "RESOURCE_GROUPS",
    "DEPENDS",
    "FIXTURES_SETUP",
    "FIXTURES_REQUIRED",
    "FIXTURES_CLEANUP",
];

#[derive(Deserialize)]
struct Listing {
    tests: Vec<Test>,
}

#[derive(Deserialize)]
struct Test {
    name: String,
    #[serde(default)]
    properties: Vec<Property>,
}

#[derive(Deserialize)]
struct Property {
    name: String,
    value: serde_json::Value,
}

pub struct Tests {
    /// Each after those that it depends on.
    pub names: Vec<String>,
    pub independent: bool,
}

pub fn list(build: &Path) -> Result<Tests> {
    if !build.join("CTestTestfile.cmake").is_file() {
        return Err(Error::NoTests(build.into()));
    }
    let mut command = Command::new(PROGRAM);
    command.arg("--show-only=json-v1").current_dir(build).stdin(Stdio::null());
    let cannot_start = |cause| Error::CannotStart { role: "CTest", program: PROGRAM.into(), cause };
    let output = command.output().map_err(cannot_start)?;
    let Listing { tests } =
        serde_json::from_slice(&output.stdout).map_err(|error| Error::Ctest {
            subject: build.display().to_string(),
            answer: format!("{error}\n{}", String::from_utf8_lossy(&output.stderr).trim_end()),
        })?;
    if tests.is_empty() {
        return Err(Error::NoTests(build.into()));
    }
    let mut properties = tests.iter().flat_map(|test| &test.properties);
    let independent = !properties.any(|property| EXCLUSIVE_PROPERTIES.contains(&&*property.name));
    Ok(Tests { names: in_dependency_order(&tests), independent })
}

fn in_dependency_order(tests: &[Test]) -> Vec<String> {
    let by_name: HashMap<_, _> = tests.iter().map(|test| (test.name.as_str(), test)).collect();
    let (mut seen, mut order) = (HashSet::new(), Vec::new());
    let mut waiting: Vec<_> = tests.iter().rev().map(|test| (test, false)).collect();
    while let Some((test, is_ready)) = waiting.pop() {
        if is_ready {
            order.push(test.name.clone());
        } else if seen.insert(&test.name) {
            waiting.push((test, true));
            let depends = test.properties.iter().filter(|property| property.name == "DEPENDS");
            let names = depends.filter_map(|property| property.value.as_array()).flatten();
            waiting.extend(names.filter_map(|name| Some((*by_name.get(name.as_str()?)?, false))));
        }
    }
    order
}

/// The arguments with which `ctest` runs one test, and the fixtures that it needs.
pub fn arguments(test: &str) -> [OsString; 2] {
    let mut pattern = String::from("^");
    for character in test.chars() {
        if r"\^$.|?*+()[]".contains(character) {
            pattern.push('\\');
        }
        pattern.push(character);
    }
    ["--tests-regex".into(), (pattern + "$").into()]
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Verdict {
    Passed,
    Failed,
    TimedOut,
    NotRun,
}

/// Gives `run`, which ended as its processes did, the verdict in what `ctest` printed.
pub fn judge(run: &mut Run, output: &[u8]) -> Result<()> {
    let output = String::from_utf8_lossy(output);
    // A test that is no longer there is not mentioned.
    let result = output.lines().rev().find_map(|line| result_in(line, &run.name));
    let verdict = result.map_or(Some(Verdict::NotRun), verdict_of).ok_or_else(|| Error::Ctest {
        subject: run.name.clone(),
        answer: result.unwrap_or_default().into(),
    })?;
    if verdict == Verdict::TimedOut {
        run.ending = Ending::Timeout;
    }
    run.judgement = Some(match verdict {
        Verdict::Passed => Judgement::Absolved,
        Verdict::Failed | Verdict::TimedOut => Judgement::Rejected,
        Verdict::NotRun => Judgement::Skipped,
    });
    Ok(())
}

/// What follows the name in a line such as `1/1 Test #3: parse ......***Failed    0.01 sec`.
fn result_in<'a>(line: &'a str, test: &str) -> Option<&'a str> {
    let (counts, rest) = line.split_once(": ")?;
    let is_result = counts.contains(" Test ") && counts.contains('#');
    rest.strip_prefix(test)?.strip_prefix(" .").filter(|_| is_result)
}

fn verdict_of(result: &str) -> Option<Verdict> {
    let words = [
        ("***Timeout", Verdict::TimedOut),
        ("***Skipped", Verdict::NotRun),
        ("***Not Run", Verdict::NotRun),
        ("***", Verdict::Failed),
        (" Passed", Verdict::Passed),
    ];
    words.into_iter().find(|(word, _)| result.contains(word)).map(|(_, verdict)| verdict)
}
