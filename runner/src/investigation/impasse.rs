//! Why an investigation could not reach a result.

use std::fmt;

use culprit_format::sites::PredicateId;

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Impasse {
    #[error(
        "no run passed or failed: they timed out, were killed or did not finish in time; raise \
         --timeout and --budget, or count those endings with --fail-on timeout,killed"
    )]
    NothingJudged,
    #[error("no run passed or failed. {reason}")]
    AllExcluded { reason: String },
    #[error(
        "{subject}. If memory is corrupted silently, build with -fsanitize=address; if the output \
         is wrong, say so with --expect, --good or --oracle"
    )]
    NothingFails { subject: String },
    #[error(
        "{subject}, and its sanitizer reports nothing. If the output is wrong, say so with \
         --expect, --good or --oracle"
    )]
    NothingReported { subject: String },
    #[error("{subject}. To count a non-zero exit status as a failure, add --fail-on exit")]
    OnlyExitsNonzero { subject: String },
    #[error(
        "{name:?} fails only sometimes (in {failures} of {runs} runs); remove the source of \
         chance, or store many runs with `culprit run` and rank those"
    )]
    FailsByChance { name: String, failures: usize, runs: usize },
    #[error("{0}")]
    Unreliable(Unreliable),
    #[error(
        "a made-up input has no expected output; judge it with --good or --oracle, or store the \
         inputs with `culprit run`"
    )]
    ExpectedOutput,
    #[error(
        "the stored runs are judged by --expect, and a made-up input has no expected output; use \
         --good, or --inputs with --oracle"
    )]
    StoredExpectedOutput,
    #[error(
        "there is nothing to start from; give --inputs or --cases, or store runs with `culprit run`"
    )]
    NothingStored,
    #[error(
        "there is nothing to vary; give --inputs or --cases that pass or fail within the timeout"
    )]
    NothingToVary,
    #[error("there are no failing runs to force anything on; store some with `culprit run`")]
    NothingToForce,
    #[error(
        "predicate {0} held in no failing run, is in test code, or does not exist; take ids from \
         `culprit rank --format json`"
    )]
    UnknownPredicate(PredicateId),
    #[error(
        "the program has changed since these runs were stored; store new runs with `culprit run`, \
         or check a fix with `culprit verify`"
    )]
    Rebuilt,
    #[error(transparent)]
    Runner(#[from] crate::Error),
    #[error(transparent)]
    Store(#[from] culprit_store::Error),
}

/// A case that does not fail the same way each time.
#[derive(Clone, Debug)]
pub struct Unreliable {
    pub(super) name: String,
    pub(super) repeats: usize,
    pub(super) tries: usize,
    /// What the sandbox kept from it, as a sentence.
    pub(super) denied: Option<String>,
}

impl fmt::Display for Unreliable {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { name, repeats, tries, denied } = self;
        match (repeats, denied) {
            (_, Some(denied)) => out.write_str(denied),
            (0, None) => write!(
                out,
                "{name:?} failed once, but not in that way in {tries} more runs, so it cannot be \
                 explored. It fails only sometimes, or depends on what an earlier run wrote, which \
                 the sandbox throws away (`--allow-write DIR` keeps it); store many runs with \
                 `culprit run` and rank those"
            ),
            _ => write!(
                out,
                "{name:?} fails only sometimes (in the same way in {repeats} of {tries} more \
                 runs), so it cannot be explored. Remove the source of chance, or store many runs \
                 with `culprit run` and rank those"
            ),
        }
    }
}
