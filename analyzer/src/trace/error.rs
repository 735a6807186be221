//! Why a trace gives no answer.

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("cannot read the trace: {0}")]
    Io(std::io::Error),
    /// No traced function ran.
    #[error(
        "the program left no trace; rebuild it with this version of `culprit cc`, and without \
         CULPRIT_PROFILE=light"
    )]
    Empty,
    #[error(
        "the trace is damaged: the program overwrote it, or part of it was built by another \
         version of culprit; rebuild all of it, with -fsanitize=address"
    )]
    Damaged,
    /// The run has more threads or modules than the log can list.
    #[error("the run has more than {1} {0}; trace a smaller case")]
    TooMany(&'static str, usize),
    /// The run does not hold what was asked about. The text has the remedy.
    #[error("{0}")]
    NotFound(String),
}

pub type Result<T> = std::result::Result<T, Error>;

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::Io(error)
    }
}
