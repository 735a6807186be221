//! Why a question about a run has no answer.

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Unanswered {
    #[error(
        "the store has no {0} that can be run again; give the case, as in `culprit why --inputs \
         crash.bin -- ./prog @@`"
    )]
    NothingStored(&'static str),
    #[error("no stored run has the id or name {0:?}; `culprit runs` lists them")]
    UnknownRun(String),
    #[error("several runs have an id that starts with {0:?}; give more of it")]
    AmbiguousRun(String),
    #[error(
        "{0} does not fail. If it reads standard input, give that with --inputs; if memory is \
         corrupted silently, or leaks, build with -fsanitize=address; \
         if the output is wrong, say so with --expect or --good; to \
         ask about any value, use --at FILE:LINE"
    )]
    NothingFails(String),
    #[error(transparent)]
    Trace(#[from] culprit_analyzer::trace::Error),
    #[error(transparent)]
    Runner(#[from] crate::Error),
    #[error(transparent)]
    Store(#[from] culprit_store::Error),
}
