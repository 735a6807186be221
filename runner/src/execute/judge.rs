//! Whether a run's output was right, by an expected file or by an oracle.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use culprit_format::names::STORE_VARIABLE;
use culprit_store::Judgement;

use super::process;
use super::watch::{Cut, Watch};
use crate::program::Program;
use crate::{Error, Result, Stop};

/// As for `git bisect run`.
const SKIP_STATUS: i32 = 125;
/// An oracle may be much slower than the program that it checks.
const MIN_ORACLE_TIMEOUT: Duration = Duration::from_secs(60);

/// The file in `folder` with a case's right output: under its input's file name, or else its own
/// name. Inputs from subfolders may have theirs in subfolders of the same names.
pub fn expected_file(folder: &Path, name: &str, input: Option<&Path>) -> Result<PathBuf> {
    let parts: Vec<_> = input.unwrap_or(Path::new(name)).iter().collect();
    let ending = |start: usize| folder.join(parts[start..].iter().collect::<PathBuf>());
    let mut candidates = (0..parts.len()).rev().map(ending).peekable();
    let path = candidates.peek().cloned().unwrap_or_else(|| folder.into());
    candidates
        .find(|path| path.starts_with(folder) && Some(&**path) != input && path.is_file())
        .ok_or_else(|| Error::NoExpectedOutput { name: name.into(), path })
}

#[derive(Clone)]
pub struct Oracle {
    program: PathBuf,
    arguments: Vec<OsString>,
    directory: PathBuf,
    timeout: Duration,
}

impl Oracle {
    pub fn new(command: &OsStr, directory: &Path, timeout: Duration) -> Result<Self> {
        let mut arguments = Self::words(command, directory)?;
        let program = Program::find("the oracle", &arguments.remove(0), directory)?.path;
        let timeout = timeout.max(MIN_ORACLE_TIMEOUT);
        Ok(Self { program, arguments, directory: directory.into(), timeout })
    }

    /// At least one word, split as a shell would unless the whole is a file's name.
    pub fn words(command: &OsStr, directory: &Path) -> Result<Vec<OsString>> {
        if directory.join(command).is_file() {
            return Ok(vec![command.into()]);
        }
        let words = shlex::bytes::split(command.as_bytes()).filter(|words| !words.is_empty());
        let words = words.ok_or_else(|| Error::BadOracle(command.display().to_string()))?;
        Ok(words.into_iter().map(OsString::from_vec).collect())
    }

    pub fn ask(&self, input: &Path, stdout: &Path, status: i32, stop: &Stop) -> Result<Judgement> {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments).args([input, stdout]).arg(status.to_string());
        // An oracle may well run an instrumented reference program.
        command.current_dir(&self.directory).env(STORE_VARIABLE, "off").stdin(Stdio::null());
        process::confine(&mut command, None);
        let watch = Watch { timeout: self.timeout, memory: None, stop };
        let finish = process::run("the oracle", command, None, &watch)?;
        match (finish.cut, finish.status.code()) {
            (Some(Cut::Stopped), _) => Err(Error::Stopped),
            (Some(_), _) | (_, Some(SKIP_STATUS)) => Ok(Judgement::Skipped),
            (_, Some(0)) => Ok(Judgement::Accepted),
            _ => Ok(Judgement::Rejected),
        }
    }
}
