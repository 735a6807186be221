//! A small program, taken through the same commands that a user would type.

use std::ffi::OsStr;
use std::path::{self, Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use culprit_compiler::LLVM_MAJOR;
use culprit_format::names::{DUMPS_FOLDER, EXPLAIN_VARIABLE, STORE_VARIABLE, USAGE_FILE};
use culprit_report::printable;
use serde_json::Value;
use tempfile::TempDir;

const SOURCE: &str = include_str!("patient.c");
const INPUTS: [&str; 4] = ["a", "b", "c", "!"];

pub struct Trial {
    folder: TempDir,
    culprit: PathBuf,
}

impl Trial {
    pub fn new() -> Result<Self> {
        let folder = TempDir::with_prefix("culprit-doctor-")
            .context("cannot make a temporary folder; set TMPDIR to one that you can write")?;
        let trial = Self { folder, culprit: env::current_exe()? };
        fs::write(trial.path("patient.c"), SOURCE)?;
        fs::create_dir(trial.path("inputs"))?;
        for (number, input) in INPUTS.iter().enumerate() {
            fs::write(trial.path(&format!("inputs/{number}")), input)?;
        }
        Ok(trial)
    }

    /// Once as the user's settings have it, to check them, and once with every site, to go on with.
    pub fn compile(&self) -> Result<String> {
        let mut as_set = Command::new(&self.culprit);
        as_set.args(["cc", "-c"]).arg(self.path("patient.c")).arg("-o").arg(self.path("patient.o"));
        succeed(&mut as_set)?;
        succeed(&mut self.culprit(["cc", "-O2", "patient.c", "-o", "patient"]))?;
        self.count_sites(&self.path("patient"))?;
        Ok("clang loads the plugin and links the runtime".to_owned())
    }

    pub fn count_sites(&self, program: &Path) -> Result<String> {
        let listing = self.sites(program)?;
        let count = listing["sites"].as_array().map_or(0, Vec::len);
        let name = program.display();
        ensure!(count > 0, "{name} has no sites; check CULPRIT_ONLY and CULPRIT_SKIP, and rebuild");
        Ok(format!("{name} has {count} sites; run it with {EXPLAIN_VARIABLE}=1 to learn more"))
    }

    /// An error if the pass left any of the program's functions without probes.
    pub fn omissions(&self, program: &Path) -> Result<String> {
        let listing = self.sites(program)?;
        let left = listing["without_probes"].as_array().map_or(&[][..], Vec::as_slice);
        let Some(first) = left.first() else {
            return Ok("the pass left none without probes".into());
        };
        let name =
            printable(first["function"].as_str().or(first["file"].as_str()).unwrap_or_default());
        bail!(
            "{} left without probes, such as {name}; `culprit sites` lists them and says why",
            left.len()
        )
    }

    fn sites(&self, program: &Path) -> Result<Value> {
        json(self.culprit(["sites", "--format=json"]).arg(path::absolute(program)?))
    }

    pub fn rank(&self) -> Result<String> {
        succeed(&mut self.culprit(["run", "--inputs", "inputs", "--", "./patient"]))?;
        let runs = json(&mut self.culprit(["runs", "--format=json"]))?;
        let runs = runs["runs"].as_array().map_or(&[][..], Vec::as_slice);
        let failing: Vec<_> = runs.iter().filter(|run| run["failing"] == true).collect();
        let (stored, crashes) = (runs.len(), failing.len());
        ensure!(
            (stored, crashes) == (INPUTS.len(), 1),
            "{} runs with 1 crash were stored as {stored} with {crashes}",
            INPUTS.len()
        );
        let line = SOURCE.lines().position(|line| line.contains("the crash")).map(|at| at + 1);
        let crash = &failing[0]["crash"];
        ensure!(crash["line"] == Value::from(line), "the crash was misplaced, at {crash}");

        let report = json(&mut self.culprit(["rank", "--format=json"]))?;
        ensure!(
            report["predicates"][0].is_object(),
            "the runs were stored, but nothing was ranked"
        );
        Ok("a crash is recorded, placed at its line and ranked".to_owned())
    }

    /// Has the runtime itself say whether it can record there. It records in a folder of its own
    /// inside the store, or where the store would be made, so that no trace is left.
    pub fn record_in(&self, store: &Path) -> Result<String> {
        const REMEDY: &str =
            "programs still run, but leave no runs; mend that, or set CULPRIT_STORE";
        ensure!(
            env::var_os(STORE_VARIABLE).is_none_or(|store| store != "off"),
            "{STORE_VARIABLE}=off, so nothing is recorded; unset it"
        );
        let store = path::absolute(store)?;
        let name = store.display();
        let dumps = store.join(DUMPS_FOLDER);
        let existing = dumps.ancestors().find(|folder| folder.exists()).unwrap_or(&store);
        let scratch = match TempDir::with_prefix_in(".doctor-", existing) {
            Ok(scratch) => scratch,
            Err(error) => bail!("cannot write {name}: {}\n{REMEDY}", error.kind()),
        };
        let usage = store.join(USAGE_FILE);
        if usage.exists() {
            fs::copy(usage, scratch.path().join(USAGE_FILE))?;
        }
        let mut patient = Command::new(self.path("patient"));
        patient.env(STORE_VARIABLE, scratch.path()).env(EXPLAIN_VARIABLE, "1");
        let explanation = String::from_utf8_lossy(&succeed(&mut patient)?.stderr).into_owned();
        if let Some((_, reason)) = explanation.split_once("not recording: ") {
            bail!("cannot record in {name}: {}\n{REMEDY}", reason.trim_end());
        }
        Ok(format!("programs can record in {name}"))
    }

    pub fn sanitize(&self) -> Result<String> {
        let arguments = ["cc", "-fsanitize=address,undefined", "patient.c", "-o", "sanitized"];
        succeed(&mut self.culprit(arguments)).with_context(|| {
            format!("-fsanitize does not link; install libclang-rt-{LLVM_MAJOR}-dev")
        })?;
        Ok("-fsanitize=address,undefined links".to_owned())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn culprit(&self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Command {
        let mut command = Command::new(&self.culprit);
        command.args(arguments).current_dir(&self.folder).env(STORE_VARIABLE, self.path("store"));
        for setting in culprit_compiler::SETTINGS {
            command.env_remove(setting);
        }
        command
    }
}

fn succeed(command: &mut Command) -> Result<Output> {
    let program = command.get_program().display().to_string();
    let output =
        command.stdin(Stdio::null()).output().with_context(|| format!("cannot start {program}"))?;
    let errors = String::from_utf8_lossy(&output.stderr);
    match errors.trim().trim_start_matches("error: ") {
        _ if output.status.success() => Ok(output),
        "" => bail!("{program} ended with {}", output.status),
        errors => bail!("{errors}"),
    }
}

fn json(command: &mut Command) -> Result<Value> {
    Ok(serde_json::from_slice(&succeed(command)?.stdout)?)
}
