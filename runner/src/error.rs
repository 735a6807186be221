//! Why something could not be run. A program that fails is a result, never an error.

use std::io;
use std::path::{Path, PathBuf};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("stopped before the run finished")]
    Stopped,
    #[error("cannot {action} {path:?}: {cause}")]
    File { action: &'static str, path: PathBuf, cause: io::Error },
    #[error("cannot {action}: {cause}")]
    System { action: &'static str, cause: io::Error },
    #[error("cannot start {role} {program:?}: {cause}; check its path and that it is executable")]
    CannotStart { role: &'static str, program: PathBuf, cause: io::Error },
    #[error(
        "{what} recorded nothing, so it is not instrumented or runs no program that is; \
         build with `culprit cc` (or CC=culprit-cc), and try `culprit doctor` if you did{said}"
    )]
    NotInstrumented { what: String, said: String },
    #[error("what {what} recorded cannot be read: {damage}")]
    Unreadable { what: String, damage: String },
    #[error("there is no command to run; give one after `--`")]
    NoCommand,
    #[error("the command has `@@`, but {0:?} has no input; give --inputs, or `stdin` in --cases")]
    NoInput(String),
    #[error("there are no input files in {0:?}; give --inputs a file, or a folder that has some")]
    NoInputs(PathBuf),
    #[error("{path:?} is larger than the limit of {} MiB; leave it out or split it", limit >> 20)]
    TooLarge { path: PathBuf, limit: u64 },
    #[error("{}:{line}: {problem}", path.display())]
    BadCase { path: PathBuf, line: usize, problem: String },
    #[error("there are no cases in {0:?}; write one a line, such as {{\"args\": [\"-v\"]}}")]
    NoCases(PathBuf),
    #[error("there is no expected output for {name:?}; put it in {path:?}")]
    NoExpectedOutput { name: String, path: PathBuf },
    #[error("the oracle {0:?} is empty or has an unclosed quote; write it as in a shell")]
    BadOracle(String),
    #[error(
        "CTest finds no tests in {0:?}; give --ctest a build folder with a CTestTestfile.cmake"
    )]
    NoTests(PathBuf),
    #[error("cannot understand CTest's answer about {subject:?}: {answer}")]
    Ctest { subject: String, answer: String },
    #[error("{0:?} was not started by `culprit`, so it cannot be run again; use `culprit run`")]
    NotReplayable(String),
    #[error("{0} predicates cannot be forced at once; force fewer")]
    TooManyForces(usize),
    #[error(transparent)]
    Store(#[from] culprit_store::Error),
}

/// Says what was being done when the system refused.
pub(crate) trait Doing<T> {
    fn doing(self, action: &'static str) -> Result<T>;
    fn on_file(self, action: &'static str, path: &Path) -> Result<T>;
}

impl<T, E: Into<io::Error>> Doing<T> for Result<T, E> {
    fn doing(self, action: &'static str) -> Result<T> {
        self.map_err(|cause| Error::System { action, cause: cause.into() })
    }

    fn on_file(self, action: &'static str, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::File { action, path: path.into(), cause: cause.into() })
    }
}
