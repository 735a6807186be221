//! Stores as the commands see them, filled by real programs.

#[path = "../support/mod.rs"]
mod support;

mod export;
mod frames;
mod keeping;
mod listing;
mod released;
mod versions;

use std::ops::Range;
use std::path::PathBuf;
use std::process::{Child, Stdio};

use serde_json::Value;
use support::Project;

/// The line of `digits.c` that crashes, for a number that ends in 7.
const CRASH_LINE: u64 = 10;

/// `./digits`, built with `flags`, and `inputs/N` holding N for each of `numbers`.
fn digits(flags: &str, numbers: Range<u32>) -> Project {
    let project = Project::new();
    project.copy("cli/tests/store/digits.c");
    project.run(&format!("cc {flags} digits.c -o digits"));
    for number in numbers {
        project.write(format!("inputs/{number}"), number.to_string());
    }
    project
}

/// Starts a program with no runner. It waits for its input.
fn start(project: &Project, program: &str) -> Child {
    project
        .command(program)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap()
}

fn feed(mut child: Child, input: &str) {
    std::io::Write::write_all(&mut child.stdin.take().unwrap(), input.as_bytes()).unwrap();
    child.wait().unwrap();
}

fn runs(project: &Project, options: &str) -> Vec<Value> {
    project.json(&format!("runs {options}"))["runs"].as_array().unwrap().clone()
}

fn files(project: &Project, folder: &str) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(project.path("culprit.out").join(folder));
    let mut paths: Vec<_> = entries.into_iter().flatten().map(|it| it.unwrap().path()).collect();
    paths.sort();
    paths
}

fn wait_until(mut condition: impl FnMut() -> bool) {
    for _ in 0..6000 {
        if condition() {
            return;
        }
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    panic!("it never happened");
}
