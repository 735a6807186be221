//! What the tools take. The comments here are what an agent reads about each parameter.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{anyhow, bail, ensure};
use culprit_analyzer::trace::Visit;
use culprit_runner::{GoodBuild, Target};
use culprit_store::FailureRule;
use rmcp::model::{JsonObject, Tool};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::options::duration;

#[derive(Deserialize, JsonSchema)]
pub struct Cases {
    /// The program, built with `culprit cc`, and its arguments. "@@" stands for the input file;
    /// without it the input is standard input.
    #[serde(default)]
    command: Vec<String>,
    /// Input files, or folders of them.
    #[serde(default)]
    inputs: Vec<PathBuf>,
    /// A JSON Lines file of cases, each with any of name, args, env and stdin.
    cases: Option<PathBuf>,
    /// A CMake build folder whose tests to run, in place of a command.
    ctest: Option<PathBuf>,
    /// The failing test, by the name that its framework or CTest prints.
    pub test: Option<String>,
    /// A folder with each input's right standard output, under the input's file name.
    expect: Option<PathBuf>,
    /// A build that behaves right. A run fails if its output or ending differs from this one's.
    good: Option<String>,
    /// A command that is given INPUT_FILE STDOUT_FILE STATUS, and exits with 0 if the run passes.
    oracle: Option<String>,
    /// What fails a run besides a crash: any of exit, timeout and killed, with commas.
    fail_on: Option<String>,
    /// The folder to run the command in.
    cwd: Option<PathBuf>,
    /// End a run after this many seconds.
    timeout: Option<f64>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Diagnose {
    #[serde(flatten)]
    pub cases: Cases,
    /// How many seconds to take at most. The default is 30.
    pub budget: Option<f64>,
    /// Fixes the random choices.
    #[serde(default)]
    pub seed: u64,
    /// How many made-up cases to run at most.
    pub runs: Option<u64>,
    /// A git revision that worked. The lines that have changed since are favoured.
    pub since: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub struct OneRun {
    /// A stored run's name. With no run and no command, the leading failure that `diagnose` stored.
    pub run: Option<String>,
    #[serde(flatten)]
    pub cases: Cases,
}

#[derive(Deserialize, JsonSchema)]
pub struct Why {
    /// FILE:LINE, or FILE:LINE#N for the Nth visit, to ask about a value and not about the failure.
    pub at: Option<String>,
    /// The expression on that line, as `values_at` words it. The default is the line's result.
    pub value: Option<String>,
    #[serde(flatten)]
    pub run: OneRun,
}

#[derive(Deserialize, JsonSchema)]
pub struct ValuesAt {
    /// FILE:LINE, or FILE:LINE#N for the Nth visit alone.
    pub at: String,
    #[serde(flatten)]
    pub run: OneRun,
}

#[derive(Deserialize, JsonSchema)]
pub struct TryChange {
    /// FILE:LINE, or FILE:LINE#N to change the Nth visit alone.
    pub at: String,
    /// One of: `true`, `false` or `invert` for the line's condition; `skip`, or `skip free` for a
    /// call; a C statement to add, such as `n = 0` or `return -1`, with `before:` or `after:` to
    /// choose its side; a guard, such as `if (p == NULL) return -1` or `if (i >= n) skip`;
    /// `OLD => NEW` to replace text; `widen n`.
    pub change: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct Verify {
    /// In place of the stored command.
    #[serde(default)]
    pub command: Vec<String>,
    /// Also count a passing case whose output changed against the fix.
    #[serde(default)]
    pub strict: bool,
    /// In place of the stored folder.
    pub cwd: Option<PathBuf>,
    /// In seconds, in place of the stored one.
    pub timeout: Option<f64>,
}

impl Cases {
    pub fn target(&self) -> anyhow::Result<Target> {
        let has_command = !self.command.is_empty() || self.cwd.is_some();
        let has_cases = !self.inputs.is_empty() || self.cases.is_some();
        let has_judge = self.expect.is_some() || self.good.is_some() || self.oracle.is_some();
        ensure!(
            self.ctest.is_none() || !(has_command || has_cases || has_judge),
            "CTest knows its tests' commands and verdicts; give `ctest` without a command, a \
             folder, cases or a judge"
        );
        let oracle = match (&self.good, &self.oracle) {
            (Some(_), Some(_)) => bail!("give `good` or `oracle`, but not both"),
            (Some(good), None) => {
                let good = GoodBuild::parse(good.as_ref()).map_err(|it| anyhow!("`good`: {it}"))?;
                Some(good.as_oracle(self.cwd.as_deref()))
            }
            (None, oracle) => oracle.as_ref().map(OsString::from),
        };
        Ok(Target {
            command: self.command.iter().map(OsString::from).collect(),
            inputs: self.inputs.clone(),
            cases: self.cases.clone(),
            ctest: self.ctest.clone(),
            expect: self.expect.clone(),
            oracle,
            directory: self.cwd.clone(),
            timeout: seconds("timeout", self.timeout)?,
            ..Target::default()
        })
    }

    pub fn rule(&self) -> anyhow::Result<Option<FailureRule>> {
        self.fail_on.as_deref().map(str::parse).transpose().map_err(|it| anyhow!("`fail_on`: {it}"))
    }
}

pub fn seconds(name: &str, value: Option<f64>) -> anyhow::Result<Option<Duration>> {
    let time = value.map(|value| duration(&value.to_string())).transpose();
    time.map_err(|_| anyhow!("`{name}` is in seconds, above 0 and up to a year"))
}

pub fn visit(text: &str) -> anyhow::Result<Visit> {
    text.parse().map_err(|remedy| anyhow!("`at` is {text:?}; {remedy}"))
}

/// A tool's parameters, by name.
pub fn of(tool: &Tool) -> Option<&JsonObject> {
    tool.input_schema.get("properties")?.as_object()
}

/// Serde would pass over an unknown parameter, and not name one of the wrong type.
pub fn check(tool: &Tool, arguments: &JsonObject) -> anyhow::Result<()> {
    for (name, value) in arguments {
        let Some(schema) = of(tool).and_then(|known| known.get(name)) else {
            let known: Vec<_> = of(tool).into_iter().flatten().map(|it| it.0.as_str()).collect();
            bail!("{} has no parameter {name:?}; it takes {}", tool.name, known.join(", "));
        };
        let kind = schema["type"].as_str().or(schema["type"][0].as_str()).unwrap_or_default();
        let (fits, wanted) = match kind {
            "array" => (
                value.as_array().is_some_and(|it| it.iter().all(Value::is_string)),
                "a list of strings",
            ),
            "boolean" => (value.is_boolean(), "true or false"),
            "integer" => (value.is_u64(), "a whole number, from 0"),
            "number" => (value.is_number(), "a number"),
            _ => (value.is_string(), "a string"),
        };
        ensure!(fits, "`{name}` must be {wanted}");
    }
    let required = tool.input_schema.get("required").and_then(Value::as_array);
    for name in required.into_iter().flatten().filter_map(Value::as_str) {
        let is_given = arguments.contains_key(name) || arguments.contains_key("cursor");
        ensure!(is_given, "{} needs the parameter `{name}`", tool.name);
    }
    Ok(())
}
