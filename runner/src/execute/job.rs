//! What an executor is asked, and what it answers.

use std::ops::Range;
use std::time::Duration;

use culprit_format::control::Force;
use culprit_store::{Case, Ending, Invocation, Record, Run};

use crate::{Error, Stop};

const STDERR_LINES: usize = 5;

#[derive(Clone, Debug)]
pub struct Options {
    /// Run in a sandbox and under `limits`, as made-up and forced runs must.
    pub scratch: bool,
    pub limits: Limits,
    /// Whether an instrumented program may be forked for each run, and not started anew.
    pub fork_server: bool,
    /// Whether to read standard output even when no judge needs it.
    pub keep_output: bool,
    pub stop: Stop,
}

impl Default for Options {
    fn default() -> Self {
        let (limits, stop) = (Limits::default(), Stop::new());
        Self { scratch: false, limits, fork_server: true, keep_output: true, stop }
    }
}

/// In bytes. A scratch run that passes one ends as killed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Resident in all its processes. Address space is free, since sanitizers reserve terabytes.
    pub memory: u64,
    pub file_size: u64,
    /// Of standard output, unless more is expected.
    pub output: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { memory: 2 << 30, file_size: 256 << 20, output: 16 << 20 }
    }
}

#[derive(Clone, Debug)]
pub struct Job<'a> {
    pub name: &'a str,
    pub case: &'a Case,
    /// What to give the program in place of the case's file, under that file's name.
    pub input: Option<&'a [u8]>,
    /// Whether the case's file is known to be unchanged, so that the program may read it in place.
    pub on_disk: bool,
    pub forces: &'a [Force],
    /// Which of the forcible evaluations, counted from 0, are overruled.
    pub force_window: Range<u64>,
    /// In place of the invocation's.
    pub timeout: Option<Duration>,
}

impl<'a> Job<'a> {
    pub fn new(name: &'a str, case: &'a Case) -> Self {
        Self {
            name,
            case,
            input: None,
            on_disk: false,
            forces: &[],
            force_window: 0..u64::MAX,
            timeout: None,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Execution {
    /// All the command's processes as one judged run; or, if the program marked a run with the
    /// job's name, that run.
    pub record: Record,
    /// The command's own run, if `record` is a marked one.
    pub whole: Option<Run>,
    /// The runs that the program marked with `culprit.h`, in order.
    pub marked: Vec<Record>,
    /// Cut at the output limit. Empty for a CTest test.
    pub stdout: Vec<u8>,
    /// The start of standard error, for explaining a command that recorded nothing.
    pub stderr: Vec<u8>,
    /// Why what the program recorded could not be read, or its ending is not known, if so.
    pub damage: Option<String>,
    pub elapsed: Duration,
    /// How many evaluations the job's forces could have overruled.
    pub forcible: u64,
}

impl Execution {
    /// Whether any instrumented process ran.
    pub fn recorded(&self) -> bool {
        !self.record.run.modules.is_empty()
    }

    /// The error to give if a command never records anything, with what it said for itself.
    pub fn not_instrumented(&self, invocation: &Invocation) -> Error {
        let what = match (&invocation.ctest, invocation.command.first()) {
            (None, Some(program)) => format!("{program:?}"),
            _ => "each CTest test".into(),
        };
        if let Some(damage) = self.damage.as_ref().filter(|_| invocation.ctest.is_none()) {
            return Error::Unreadable { what, damage: damage.clone() };
        }
        let mut said = String::new();
        if let Some(reason) = &self.damage {
            said += &format!("\n  {}", reason.replace(char::is_control, " "));
        } else if let Ending::Exit(status @ 1..) = self.record.run.ending {
            said += &format!("\n  it exited with status {status}");
            for line in String::from_utf8_lossy(&self.stderr).lines().take(STDERR_LINES) {
                said += &format!("\n  | {}", line.replace(char::is_control, " "));
            }
        }
        Error::NotInstrumented { what, said }
    }
}
