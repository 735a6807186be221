//! What the tests of `run` and `verify` share.

// Each test binary uses its own part of this module.
#![allow(dead_code)]

use std::fs;
use std::time::{Duration, Instant};

use crate::support::Project;

/// A project with `./obey`, and each of `inputs` as a file under `inputs/`.
pub fn obeying(flags: &str, inputs: &[(&str, &str)]) -> Project {
    let project = Project::new();
    project.copy("cli/tests/run_programs/obey.c");
    project.run(&format!("cc {flags} obey.c -o obey"));
    for (name, contents) in inputs {
        project.write(format!("inputs/{name}"), contents);
    }
    project
}

/// Each stored run as `NAME ENDING [STATUS] [failing]`, sorted.
pub fn stored(project: &Project, options: &str) -> Vec<String> {
    let listing = project.json(&format!("runs {options}"));
    let describe = |run: &serde_json::Value| {
        let mut words = vec![run["name"].as_str().unwrap().to_owned()];
        words.push(run["ending"].as_str().unwrap().into());
        words.extend(run["status"].as_i64().map(|status| status.to_string()));
        words.extend(run["failing"].as_bool().unwrap().then(|| "failing".into()));
        words.join(" ")
    };
    let mut runs: Vec<_> = listing["runs"].as_array().unwrap().iter().map(describe).collect();
    runs.sort();
    runs
}

/// What `verify` prints as JSON. It must exit with `status`.
pub fn verified(project: &Project, options: &str, status: i32) -> serde_json::Value {
    let output = project.culprit(&format!("verify --format json {options}")).output().unwrap();
    assert_eq!(output.status.code(), Some(status), "{output:?}");
    serde_json::from_slice(&output.stdout).unwrap()
}

/// The names in one of its lists.
pub fn names(list: &serde_json::Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|entry| entry["name"].as_str().unwrap()).collect()
}

pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !holds() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// Waits for the end of the process whose id `obey` wrote to the file.
pub fn assert_ends(project: &Project, id_file: &str) {
    let id = fs::read_to_string(project.path(id_file)).unwrap();
    let state = format!("/proc/{}/stat", id.trim().parse::<u32>().unwrap());
    let has_ended = || fs::read_to_string(&state).map_or(true, |state| state.contains(") Z"));
    wait_until("the child ends", has_ended);
}

/// Checks that the line of `file` that is marked FAULT is among the report's first three.
pub fn assert_fault_leads(project: &Project, file: &str, report: &serde_json::Value) {
    let source = fs::read_to_string(project.path(file)).unwrap();
    let line = source.lines().position(|line| line.contains("FAULT")).unwrap() + 1;
    let lines = report["lines"].as_array().unwrap();
    let is_fault = |entry: &serde_json::Value| {
        entry["line"] == line && entry["file"].as_str().unwrap().ends_with(file)
    };
    assert!(lines.iter().take(3).any(is_fault), "{file}:{line} does not lead {lines:?}");
}
