//! Why a change cannot be tried.

use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    #[error(
        "cannot read the change `{change}`: {problem}. Write one of: true, false, invert, skip, \
         skip CALLEE, widen NAME, `OLD => NEW`, or a C statement such as `n = 0`, `return -1` or \
         `if (i >= n) skip`"
    )]
    Unreadable { change: String, problem: &'static str },
    #[error("{line} {problem}; it offers {offers}")]
    NotOffered { line: String, problem: String, offers: String },
    #[error("no file of the failing program is named {0:?}; `culprit sites` lists them")]
    UnknownFile(String),
    #[error("{name:?} may be {candidates}; give more of its path")]
    AmbiguousFile { name: String, candidates: String },
    #[error("{path:?} has only {lines} lines")]
    NoSuchLine { path: PathBuf, lines: usize },
    #[error("{0:?} has changed since it was compiled; build it and run the cases again")]
    Edited(PathBuf),
    #[error("this change is to a type or a definition, so it holds at every visit; leave out `#N`")]
    HoldsAlways,
    #[error(
        "a type or a definition in {0:?} may be shared by files that are not known; edit it, build \
         the program and use `culprit verify`"
    )]
    InHeader(PathBuf),
    #[error(
        "the store has no failure that can be run again; store one with `culprit run` or `culprit \
         diagnose`"
    )]
    NothingStored,
    #[error("no stored failure fails as it did, so a cure would show nothing; run the cases again")]
    NothingFails,
    #[error(
        "the program has changed since its runs were stored; run the cases again, or use `culprit \
         verify` to test a fix"
    )]
    Rebuilt,
    #[error(
        "there is no record of how {0:?} was built; build it again with `culprit cc`, as this user \
         and without a compiler cache"
    )]
    NoRecipe(PathBuf),
    #[error("the changed program does not build:{0}")]
    DoesNotBuild(String),
    #[error(
        "a private copy of the program does not fail as the program does, even unchanged, or is \
         not the one that runs; build the program, and store the failure with a command that names it"
    )]
    CopyDiffers,
    #[error("stopped before the change was tried; if time ran out, raise --budget")]
    Stopped,
    #[error("no failing case reaches {0}; `culprit why` shows the lines that bear on the failure")]
    NotReached(String),
    #[error("no failing case visits {line} more than {most} times")]
    TooFewVisits { line: String, most: u64 },
    #[error(transparent)]
    Runner(#[from] crate::Error),
    #[error(transparent)]
    Store(#[from] culprit_store::Error),
}
