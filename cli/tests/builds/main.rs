//! The wrapper under real build systems, linkers and caches.

mod build_systems;
mod cache;
mod code_generation;
mod linking;
mod optimizer;
mod probes;
mod sanitizers;
mod selection;
#[path = "../support/mod.rs"]
mod support;

use std::os::unix::fs::symlink;
use std::os::unix::process::ExitStatusExt;
use std::process::Command;
use std::{env, fs};

use serde_json::Value;
use support::{CULPRIT, Project, succeed, text};

const CULPRIT_CC: &str = env!("CARGO_BIN_EXE_culprit-cc");
const CLANG: &str = env!("CULPRIT_BUILT_CLANG");

/// A library and its callers, with the wrappers and plain clang on the `PATH` of [`shell`].
fn table_project() -> Project {
    let project = Project::new();
    project.copy("cli/tests/builds/project");
    fs::create_dir(project.path("bin")).unwrap();
    let programs = [
        ("culprit", CULPRIT),
        ("culprit-cc", CULPRIT_CC),
        ("culprit-c++", CULPRIT_CC),
        ("clang", CLANG),
    ];
    for (name, program) in programs {
        symlink(program, project.path("bin").join(name)).unwrap();
    }
    project
}

fn shell(project: &Project, script: &str) -> Command {
    let mut command = project.command("sh");
    command.args(["-ec", script]);
    command.env("PATH", format!("{}:{}", project.path("bin").display(), env::var("PATH").unwrap()));
    command.env("CCACHE_DIR", project.path("ccache")).env_remove("MAKEFLAGS");
    command
}

/// Runs a script that must succeed without a warning, and returns its output.
fn quietly(project: &Project, script: &str) -> String {
    let output = succeed(&mut shell(project, script));
    assert_eq!(text(&output.stderr), "", "{script}");
    text(&output.stdout)
}

fn sites(project: &Project, program: &str) -> Vec<Value> {
    project.json(&format!("sites {program}"))["sites"].as_array().unwrap().clone()
}

/// Runs a build of the table program once well and once badly. Each process must be one run, the
/// crash must be placed, and `conditions`, true only in the crash, must be counted so.
#[track_caller]
fn assert_records(project: &Project, program: &str, conditions: &[&str]) {
    assert!(!project.path("culprit.out").exists(), "the build left runs behind");
    assert_eq!(text(&succeed(&mut project.command(program)).stdout), "20\n");
    let crashed = project.command(program).arg("7").output().unwrap();
    assert_eq!(crashed.status.signal(), Some(libc::SIGSEGV));

    let report = project.json("rank --top 0");
    assert_eq!([&report["runs"]["total"], &report["runs"]["failing"]], [2, 1], "{report}");
    let crash = &report["bugs"][0]["crash"];
    assert!(crash["function"] == "table_get" && crash["line"] == 13, "{crash}");
    for condition in conditions {
        let predicates = report["predicates"].as_array().unwrap();
        let found = predicates.iter().find(|predicate| predicate["text"] == *condition);
        let found = found.unwrap_or_else(|| panic!("{condition} was never true: {report}"));
        let counts = ["true_failing", "true_passing", "observed_passing"].map(|name| &found[name]);
        assert_eq!(counts, [1, 0, 1], "{condition}");
    }
    fs::remove_dir_all(project.path("culprit.out")).unwrap();
}

/// One from the library and one from its caller.
const BOTH: &[&str] = &["key > 3", "argc > 1"];
const LIBRARY_ONLY: &[&str] = &["key > 3"];
