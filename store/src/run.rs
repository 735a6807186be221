//! What is known about a run, apart from its predicates.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

use crate::wire::{optional_path, path};
use crate::{InvocationId, ModuleId, RunId};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub id: RunId,
    pub name: String,
    /// Nanoseconds since 1970.
    pub started: u64,
    pub ending: Ending,
    /// What expected output, an oracle or CTest said of it.
    pub judgement: Option<Judgement>,
    pub origin: Origin,
    /// Its build: the instrumented modules that it loaded.
    pub modules: Arc<[ModuleId]>,
    pub crash: Option<Arc<Crash>>,
    /// How many runs it stands for, where only a sample was kept.
    pub weight: u32,
    pub replay: Option<Replay>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Ending {
    Exit(i32),
    /// A fault signal or `abort`.
    Signal(i32),
    Sanitizer,
    Timeout,
    /// Any other fatal signal.
    Killed(i32),
    /// By `culprit_end`.
    Marked {
        failed: bool,
    },
    Unfinished,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Judgement {
    /// The output was right. A crash still fails the run.
    Accepted,
    Rejected,
    Skipped,
    /// The test passed however its processes ended, as one that is meant to fail does.
    Absolved,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Origin {
    /// The program was run in some way of its own.
    Field,
    /// The runner ran a case that the user gave.
    Suite,
    /// The runner made the case up.
    Explored,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Crash {
    /// `SIGSEGV`, `stack-overflow`, `heap-buffer-overflow`...
    pub kind: String,
    /// Frames in instrumented modules, innermost first, inlined ones included.
    pub stack: Vec<Frame>,
    pub allocated: Vec<Frame>,
    pub freed: Vec<Frame>,
    /// Whether the faulting address was near 0.
    pub null_address: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Frame {
    pub module: ModuleId,
    /// As in the module's file.
    pub address: u64,
    /// `None` for a stripped module.
    pub location: Option<Location>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Location {
    /// Spelt as in the site table.
    pub file: String,
    pub line: u32,
    pub column: u32,
    pub function: String,
}

/// How to run a case again.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Replay {
    pub invocation: InvocationId,
    pub case: Case,
}

/// What all the cases of one `culprit run` share.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Invocation {
    pub command: Vec<OsString>,
    #[serde(with = "path")]
    pub directory: PathBuf,
    pub timeout: Duration,
    #[serde(with = "optional_path")]
    pub expect: Option<PathBuf>,
    pub oracle: Option<OsString>,
    /// The build folder, if each case is the CTest test of its run's name.
    #[serde(with = "optional_path")]
    pub ctest: Option<PathBuf>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Case {
    pub input: Option<Input>,
    pub args: Vec<OsString>,
    pub env: Vec<(OsString, OsString)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Input {
    /// The user's file, as an absolute path, if it came from one.
    #[serde(with = "optional_path")]
    pub path: Option<PathBuf>,
    pub length: u64,
    /// XXH3 of the contents, under which the store keeps them.
    pub digest: u128,
}

impl Crash {
    /// The innermost frame with a line.
    pub fn location(&self) -> Option<&Location> {
        self.stack.iter().find_map(|frame| frame.location.as_ref())
    }
}

impl Location {
    pub fn is_same_line(&self, other: &Self) -> bool {
        (self.line, &self.file) == (other.line, &other.file)
    }
}

impl Input {
    /// The store keeps only the path of a longer input.
    pub const MAX_STORED_BYTES: u64 = 16 << 20;

    pub fn new(path: Option<PathBuf>, contents: &[u8]) -> Self {
        Self { path, length: contents.len() as u64, digest: xxh3_128(contents) }
    }

    /// The contents of its file, if that is still there and unchanged.
    pub fn read_if_intact(&self) -> Option<Vec<u8>> {
        let path = self.path.as_ref()?;
        path.metadata().ok().filter(|file| file.is_file() && file.len() == self.length)?;
        std::fs::read(path).ok().filter(|contents| xxh3_128(contents) == self.digest)
    }
}

impl Run {
    /// The input that the runner gave it.
    pub fn input(&self) -> Option<&Input> {
        self.replay.as_ref()?.case.input.as_ref()
    }
}

impl Ending {
    pub fn name(self) -> &'static str {
        match self {
            Self::Exit(_) => "exit",
            Self::Signal(_) => "signal",
            Self::Sanitizer => "sanitizer",
            Self::Timeout => "timeout",
            Self::Killed(_) => "killed",
            Self::Marked { .. } => "marked",
            Self::Unfinished => "unfinished",
        }
    }

    /// The exit status or signal number.
    pub fn status(self) -> Option<i32> {
        match self {
            Self::Exit(status) | Self::Signal(status) | Self::Killed(status) => Some(status),
            _ => None,
        }
    }

    pub fn is_crash(self) -> bool {
        matches!(self, Self::Signal(_) | Self::Sanitizer)
    }
}

/// `SIGSEGV` for 11, and so on.
pub fn signal_name(number: i32) -> String {
    let name = signal_hook::low_level::signal_name(number);
    name.map_or_else(|| format!("signal {number}"), str::to_owned)
}

impl Origin {
    pub fn name(self) -> &'static str {
        match self {
            Self::Field => "field",
            Self::Suite => "suite",
            Self::Explored => "explored",
        }
    }
}
