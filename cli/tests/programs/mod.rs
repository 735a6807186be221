//! Builds and runs the programs in `test-programs/`, each of which has known faults.

// Each test binary uses its own part of this module.
#![allow(dead_code)]

use std::fs;

use serde::Deserialize;
use serde_json::Value;

use crate::support::{Project, repository, succeed};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    pub source: String,
    pub flags: Vec<String>,
    /// For wrong output: the replacement that gives the program whose output is right.
    fix: Option<(String, String)>,
    pub faults: Vec<Fault>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fault {
    /// Any of these is a right answer.
    pub lines: Vec<u64>,
    pub note: String,
}

/// A test program in a scratch project, instrumented as `./prog`.
pub struct Program {
    pub project: Project,
    pub manifest: Manifest,
    name: String,
}

impl Program {
    pub fn build(name: &str) -> Self {
        Self::build_with(name, "")
    }

    /// `flags` follow the manifest's, and so override them.
    pub fn build_with(name: &str, flags: &str) -> Self {
        let project = Project::new();
        project.copy(format!("test-programs/{name}"));
        let manifest: Manifest =
            serde_json::from_slice(&fs::read(project.path("manifest.json")).unwrap()).unwrap();
        project.run(&format!(
            "cc {} {flags} {} -o prog",
            manifest.flags.join(" "),
            manifest.source
        ));
        Self { project, manifest, name: name.into() }
    }

    /// Writes a suite, and returns the arguments with which `run` or `diagnose` runs it.
    pub fn generate(&self, count: usize) -> &'static str {
        let project = &self.project;
        let generator = repository().join("test-programs/generate.py");
        let arguments = [&self.name, ".", &count.to_string(), "1"];
        succeed(project.command("python3").arg(generator).args(arguments));
        if let Some((wrong, right)) = &self.manifest.fix {
            self.write_expected(wrong, right);
            "--inputs inputs --expect expected -- ./prog @@"
        } else if project.path("cases.jsonl").exists() {
            "--cases cases.jsonl -- ./prog"
        } else {
            "--inputs inputs -- ./prog @@"
        }
    }

    /// Stores the runs of a new suite.
    pub fn run_suite(&self, count: usize) {
        self.project.run(&format!("run {}", self.generate(count)));
    }

    /// Where each fault first stands in a JSON report's reading list, counting from 1.
    pub fn positions(&self, report: &Value) -> Vec<Option<usize>> {
        let lines = report["lines"].as_array().unwrap();
        let position = |fault: &Fault| {
            let is_faulty = |entry: &Value| {
                entry["file"] == self.manifest.source
                    && fault.lines.iter().any(|line| entry["line"] == *line)
            };
            lines.iter().position(is_faulty).map(|index| index + 1)
        };
        self.manifest.faults.iter().map(position).collect()
    }

    fn write_expected(&self, wrong: &str, right: &str) {
        let project = &self.project;
        let source = fs::read_to_string(project.path(&self.manifest.source)).unwrap();
        project.write("fixed.c", source.replacen(wrong, right, 1));
        succeed(project.command(env!("CULPRIT_BUILT_CLANG")).args(["fixed.c", "-o", "fixed"]));
        for input in fs::read_dir(project.path("inputs")).unwrap().map(Result::unwrap) {
            let output = succeed(project.command("./fixed").arg(input.path()));
            project.write(project.path("expected").join(input.file_name()), output.stdout);
        }
    }
}
