//! The report and its parts, as plain data.

use culprit_format::sites::{Kind, PredicateId, Role};
use culprit_store::{Crash, Location, RunId, Trial};

use crate::program::source_version::SourceVersion;
use crate::runs::endings::RunCounts;
use crate::runs::verdict::Verdict;
use crate::score::confidence::Confidence;

#[derive(Clone, Debug, PartialEq)]
pub struct Report {
    /// The metric's name.
    pub metric: &'static str,
    /// Whole sentences, each saying what to do next.
    pub warnings: Vec<String>,
    pub runs: RunCounts,
    /// Best first, cut to `top`, but always with those that `bugs` name.
    pub predicates: Vec<RankedPredicate>,
    /// The most failures first. Empty if nothing fails.
    pub bugs: Vec<Bug>,
    /// The reading list: at most 50 distinct lines, best first.
    pub lines: Vec<Suspect>,
    /// Every file that is named above.
    pub files: Vec<SourceVersion>,
    /// Only exploration knows these.
    pub neighbours: Option<Neighbours>,
}

/// Inputs on either side of a failure.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Neighbours {
    pub smallest_failing: std::path::PathBuf,
    pub nearest_passing: Option<std::path::PathBuf>,
}

/// In how many runs a predicate was true, and in how many its site was reached.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub true_failing: u64,
    pub true_passing: u64,
    pub observed_failing: u64,
    pub observed_passing: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct RankedPredicate {
    pub id: PredicateId,
    pub location: Location,
    pub kind: Kind,
    pub role: Role,
    pub text: String,
    pub score: f64,
    pub counts: Counts,
    pub importance: f64,
    pub increase: f64,
    /// The 95% interval of `increase`.
    pub increase_interval: (f64, f64),
    /// The share of all runs in which it was true.
    pub support: f64,
    /// The mean distance in lines to the crashes, if all are in its file.
    pub distance: Option<f64>,
    pub verdict: Verdict,
    /// A better-ranked predicate that held in exactly the same runs.
    pub same_as: Option<PredicateId>,
    pub values: Option<ValueSpread>,
}

/// How a value predicate's extreme is spread over the runs that reached it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ValueSpread {
    pub threshold: i128,
    /// Whether it reads `>= threshold`, or else `<= threshold`.
    pub at_least: bool,
    /// Ascending, disjoint and few.
    pub bins: Vec<ValueBin>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ValueBin {
    pub least: i128,
    pub greatest: i128,
    pub failing: u64,
    pub passing: u64,
}

/// Failures that one condition explains.
#[derive(Clone, Debug, PartialEq)]
pub struct Bug {
    pub failing: u64,
    /// Exploration came upon it while studying another. Such a bug is listed last and not ranked.
    pub incidental: bool,
    /// The example's crash; `None` for wrong output and other failures with no stack.
    pub crash: Option<Crash>,
    /// Other places where these failures crash, with their counts.
    pub other_crashes: Vec<(Location, u64)>,
    pub example: Example,
    pub confidence: Confidence,
    /// The leading conditions, best first. Empty when `confidence` is `None`.
    pub predicates: Vec<PredicateId>,
    /// The first one's counts over this bug's failures and all passing runs.
    pub counts: Counts,
    /// Where the first one's operands got their values, nearest first.
    pub origins: Vec<ValueOrigin>,
    /// Changes to its leading lines that no input spoke against, best first.
    pub repairs: Vec<FoundRepair>,
    /// High-scoring predicates that forcing showed to be gates or bystanders.
    pub dismissed: Vec<PredicateId>,
}

/// A failing run of the commonest crash: one that has a file, and of those the smallest.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Example {
    pub run: RunId,
    pub name: String,
    /// How the run failed, in a few words: "wrong output", "exit status 2", "SIGSEGV".
    pub failure: String,
    pub reproduction: Option<Reproduction>,
}

/// A command that fails, with `@@` already replaced.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reproduction {
    pub directory: std::path::PathBuf,
    pub env: Vec<(std::ffi::OsString, std::ffi::OsString)>,
    pub command: Vec<std::ffi::OsString>,
    pub stdin: Option<std::path::PathBuf>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ValueOrigin {
    pub location: Location,
    /// As a clause: "`len` is assigned", "`lookup` returns NULL".
    pub event: String,
}

/// A small change that, made at run time, cured the failures.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FoundRepair {
    pub location: Location,
    /// As a phrase: "adding 1 to `n`".
    pub change: String,
    pub trial: Trial,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Suspect {
    pub location: Location,
    /// From 0 to 1.
    pub suspicion: f64,
    /// An index into [`Report::bugs`].
    pub bug: usize,
    /// Why it is listed, as a clause: "`i == n` holds here", "`len` is assigned", "the crash".
    pub reason: String,
}
