//! Why a trace gives no answer.

use std::{fmt, io};

#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    Io(io::Error),
    /// No traced function ran.
    Empty,
    Damaged,
    /// The run has more threads or modules than the log can list.
    TooMany(&'static str, usize),
    /// The run does not hold what was asked about. The text has the remedy.
    NotFound(String),
}

pub type Result<T> = std::result::Result<T, Error>;

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Io(error) => write!(f, "cannot read the trace: {error}"),
            Self::Empty => f.write_str(
                "the program left no trace; rebuild it with this version of `culprit cc`, and \
                 without CULPRIT_PROFILE=light",
            ),
            Self::Damaged => f.write_str(
                "the trace is damaged: the program overwrote it, or part of it was built by another \
                 version of culprit; rebuild all of it, with -fsanitize=address",
            ),
            Self::TooMany(what, limit) => {
                write!(f, "the run has more than {limit} {what}; trace a smaller case")
            }
            Self::NotFound(problem) => f.write_str(problem),
        }
    }
}

impl std::error::Error for Error {}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}
