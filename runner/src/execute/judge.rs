//! Whether a run's output was right, by an expected file or by an oracle.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use culprit_format::names::STORE_VARIABLE;
use culprit_store::{Judgement, signal_name};

use super::launch::Launch;
use super::process::{Finish, Process};
use super::warden::CommandLine;
use super::watch::{Cut, Watch};
use crate::difference::mismatch;
use crate::program::Program;
use crate::{Error, Result};

/// As for `git bisect run`.
const SKIP_STATUS: i32 = 125;
/// A shell's for a command that cannot be executed, and for one that is not found.
pub const NOT_RUN_STATUSES: [i32; 2] = [126, 127];
/// A shell's or Python's for a script that it cannot read.
const SYNTAX_STATUS: i32 = 2;
const PYTHON_COMPLAINTS: [&str; 3] =
    ["ModuleNotFoundError: ", "ImportError: ", "IndentationError: "];
/// How much of what an oracle prints is read, and how much of a line is shown.
const MESSAGE_BYTES: usize = 2048;
const MESSAGE_CHARACTERS: usize = 200;
/// An oracle may be much slower than the program that it checks.
const MIN_ORACLE_TIMEOUT: Duration = Duration::from_secs(60);

/// What a judge said of a run.
pub struct Ruling {
    pub judgement: Judgement,
    /// One clause on why it was rejected or skipped.
    pub reason: Option<String>,
}

impl Ruling {
    pub const ACCEPTED: Self = Self { judgement: Judgement::Accepted, reason: None };

    pub fn skipped(reason: String) -> Self {
        Self { judgement: Judgement::Skipped, reason: Some(reason) }
    }

    pub fn rejected(reason: String) -> Self {
        Self { judgement: Judgement::Rejected, reason: Some(reason) }
    }

    /// By the `expected` output.
    pub fn of_output(finish: &Finish, expected: &[u8]) -> Self {
        let too_long = || finish.overflowed.then(|| "its output goes on past the expected".into());
        mismatch(expected, &finish.stdout).or_else(too_long).map_or(Self::ACCEPTED, Self::rejected)
    }
}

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
}

impl Oracle {
    pub fn new(command: &OsStr, directory: &Path) -> Result<Self> {
        let mut arguments = Self::words(command, directory)?;
        let program = Program::find("the oracle", &arguments.remove(0), directory)?.path;
        if starts_with_crlf_line(&program) {
            return Err(cannot_run(&program, "it has CRLF line endings; save it with LF".into()));
        }
        Ok(Self { program, arguments })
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

    /// `status` is the program's. An oracle that could not run has judged nothing, which is an error.
    /// It runs where the program did, and under the same watch, since it is given the same input.
    pub fn ask(
        &self,
        [input, stdout]: [&Path; 2],
        status: i32,
        launch: &Launch,
        watch: Watch,
    ) -> Result<Ruling> {
        let mut arguments = vec![self.program.clone().into()];
        arguments.extend_from_slice(&self.arguments);
        arguments.extend([input.into(), stdout.into(), status.to_string().into()]);
        let mut variables = launch.variables.clone();
        // An oracle may well run an instrumented reference program.
        variables.push((STORE_VARIABLE.into(), "off".into()));
        variables.push(("PWD".into(), launch.directory.clone().into()));
        let (program, directory) = (self.program.clone(), launch.directory.clone());
        let command = CommandLine { program, arguments, directory, variables };
        let oracle =
            Process::start("the oracle", &launch.warden, command, None, Some(MESSAGE_BYTES))?;
        let finish =
            oracle.run(&Watch { timeout: watch.timeout.max(MIN_ORACLE_TIMEOUT), ..watch })?;
        self.ruling(&finish, status)
    }

    fn ruling(&self, finish: &Finish, program_status: i32) -> Result<Ruling> {
        let [errors, output] =
            [&finish.stderr, &finish.stdout].map(|it| String::from_utf8_lossy(it));
        let said = errors.lines().rev().chain(output.lines()).find(|line| !line.trim().is_empty());
        let said = said.map(|line| format!(": {}", one_line(line))).unwrap_or_default();
        let reason = match (finish.cut, finish.status.code()) {
            (Some(Cut::Stopped), _) => return Err(Error::Stopped),
            (Some(_), _) => return Ok(Ruling::skipped("the oracle did not finish".into())),
            (_, Some(0)) => return Ok(Ruling::ACCEPTED),
            (_, Some(SKIP_STATUS)) => {
                return Ok(Ruling::skipped(format!("the oracle exited with {SKIP_STATUS}{said}")));
            }
            (_, Some(status)) if self.is_broken(status, program_status, &errors) => {
                let quoted: String =
                    errors.lines().map(|line| format!("\n  | {}", one_line(line))).collect();
                let cause = format!("it exited with {status}; mend it, and run it by hand{quoted}");
                return Err(cannot_run(&self.program, cause));
            }
            (_, Some(status)) => format!("the oracle exited with {status}{said}"),
            (_, None) => {
                let signal = signal_name(finish.status.signal().unwrap_or(libc::SIGKILL));
                format!("the oracle died of {signal}{said}")
            }
        };
        Ok(Ruling::rejected(reason))
    }

    /// Whether its shell or interpreter says that it could not be run, or lacks something.
    fn is_broken(&self, status: i32, program_status: i32, errors: &str) -> bool {
        let words = self.arguments.iter().map(|word| word.as_os_str());
        let scripts: Vec<_> = words.chain([self.program.as_os_str()]).collect();
        let is_shells = |line: &str| {
            let speaker = line.split_once(": ").map(|(speaker, _)| OsStr::new(speaker));
            speaker.is_some_and(|speaker| scripts.contains(&speaker))
        };
        let is_complaint = |line: &str| {
            let is_syntax = status == SYNTAX_STATUS && line.to_lowercase().contains("syntax error");
            is_shells(line) && (line.ends_with(" not found") || is_syntax)
                || PYTHON_COMPLAINTS.iter().any(|complaint| line.starts_with(complaint))
                || status == SYNTAX_STATUS && line.contains(": can't open file '")
        };
        // A silent oracle may be passing on the program's own status.
        NOT_RUN_STATUSES.contains(&status) && (status != program_status || !errors.is_empty())
            || errors.lines().any(is_complaint)
    }
}

/// The kernel takes the carriage return for part of the interpreter's name, and finds no such file.
fn starts_with_crlf_line(script: &Path) -> bool {
    let mut line = Vec::new();
    let read = File::open(script).and_then(|file| {
        BufReader::new(file.take(MESSAGE_BYTES as u64)).read_until(b'\n', &mut line)
    });
    read.is_ok() && line.starts_with(b"#!") && line.ends_with(b"\r\n")
}

fn cannot_run(oracle: &Path, cause: String) -> Error {
    Error::File { action: "run the oracle", path: oracle.into(), cause: io::Error::other(cause) }
}

pub fn one_line(line: &str) -> String {
    line.trim_end().replace(char::is_control, " ").chars().take(MESSAGE_CHARACTERS).collect()
}
