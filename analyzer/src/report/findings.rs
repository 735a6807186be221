//! The report, with what it has no room for: each bug's own lines, its chain and its probability.

use std::ffi::OsString;
use std::path::PathBuf;

use culprit_format::sites::Role;
use culprit_store::{Location, Trial};

use crate::report::since::Since;
use crate::report::value::{Report, Reproduction, Suspect};
use crate::trace::Step;

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Findings {
    pub report: Report,
    /// One for each of the report's bugs, in their order.
    pub accounts: Vec<Account>,
    pub other_cases: OtherCases,
}

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Account {
    /// That the fault is among the first three of `lines`.
    pub probability: f64,
    /// This bug's reading list. The first line is the headline.
    pub lines: Vec<Suspect>,
    /// What went wrong at the chain's first step, as a clause. Empty if no failure was traced.
    pub summary: String,
    /// From the failure backwards. It passes through each of the first three lines that ran a
    /// statement on which the failure depends.
    pub steps: Vec<Step>,
    /// The name of the case that was traced, to which the steps' visits and values belong.
    pub traced: Option<String>,
    /// The names of the user's own files or tests that show it, smallest first.
    pub inputs: Vec<String>,
    pub specimens: Specimens,
    /// The best change, to one of the first three lines, that no input spoke against.
    pub experiment: Option<TriedChange>,
    /// What would make the answer surer, most promising first.
    pub helps: Vec<Help>,
    /// If the request names changes.
    pub since: Option<Since>,
}

/// The cases that a report shows for a bug.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Specimens {
    /// The bug's example.
    pub smallest: Option<Specimen>,
    /// The first of the account's `inputs`.
    pub own: Option<Specimen>,
    pub traced: Option<Specimen>,
    /// One that passes and differs little from `smallest`.
    pub nearest_passing: Option<Specimen>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Specimen {
    pub name: String,
    pub is_made_up: bool,
    /// Whether it is one of a test program's tests, or of CTest's.
    pub is_test: bool,
    /// A file that holds its input.
    pub path: Option<PathBuf>,
    pub length: Option<u64>,
    /// Its input, unless that is lost or longer than [`Specimen::MOST_BYTES`].
    pub contents: Option<Vec<u8>>,
    /// What the case adds to the command.
    pub arguments: Vec<OsString>,
    pub reproduction: Option<Reproduction>,
    /// The same, with CTest replaced by the program that it starts. `None` if that is not known.
    pub launch: Option<Reproduction>,
}

/// The user's own cases that no bug lists, by name.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct OtherCases {
    /// At most [`OtherCases::MOST_NAMED`].
    pub passing: Vec<String>,
    pub passing_count: usize,
    /// Neither passing nor failing, each with the reason as a clause.
    pub excluded: Vec<(String, String)>,
    /// They fail where several bugs do, and nothing tells which they show.
    pub unassigned: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TriedChange {
    /// Its column is 0 if the change is to a whole statement, and the role then says nothing.
    pub location: Location,
    pub role: Role,
    /// As a phrase: "adding 1 to `n`".
    pub change: String,
    /// `None` if no edit of the expression says the same.
    pub edit: Option<Edit>,
    pub trial: Trial,
    /// How many passing inputs, besides the trial's, came by without the change applying.
    pub spared: u32,
    /// Why it may avoid the mistake and not mend it, as clauses.
    pub doubts: Vec<String>,
}

/// A change as C.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Edit {
    Replace {
        before: String,
        after: String,
    },
    /// An operation on a value, such as `+ 1`.
    Adjust {
        value: String,
        operator: char,
        operand: u8,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Help {
    /// The crash may be long after a corruption of memory.
    Sanitizer,
    /// Made-up inputs have no right answer without it.
    GoodBuild,
    Exploring,
    Experiments,
    PassingInputs,
}

impl Account {
    /// From this probability on, a report may sound sure.
    pub const SURE: f64 = 0.7;
}

impl Specimen {
    pub const MOST_BYTES: u64 = 1 << 20;
}

impl OtherCases {
    pub const MOST_NAMED: usize = 10_000;
}

impl TriedChange {
    pub fn new(location: Location, role: Role, change: String, trial: Trial) -> Self {
        Self { location, role, change, edit: None, trial, spared: 0, doubts: Vec::new() }
    }
}

impl From<Report> for Findings {
    /// Knows no chain, and claims no probability.
    fn from(report: Report) -> Self {
        let account = |bug| Account {
            lines: report.lines.iter().filter(|line| line.bug == bug).cloned().collect(),
            ..Account::default()
        };
        let accounts = (0..report.bugs.len()).map(account).collect();
        Self { accounts, report, other_cases: OtherCases::default() }
    }
}
