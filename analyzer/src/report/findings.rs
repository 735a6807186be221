//! The report, with what it has no room for: each bug's own lines, its chain and its probability.

use crate::report::value::{Report, Suspect};
use crate::trace::Step;

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Findings {
    pub report: Report,
    /// One for each of the report's bugs, in their order.
    pub accounts: Vec<Account>,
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
}

impl Account {
    /// From this probability on, a report may sound sure.
    pub const SURE: f64 = 0.7;
}

impl From<Report> for Findings {
    /// Knows no chain, and claims no probability.
    fn from(report: Report) -> Self {
        let account = |bug| Account {
            lines: report.lines.iter().filter(|line| line.bug == bug).cloned().collect(),
            ..Account::default()
        };
        Self { accounts: (0..report.bugs.len()).map(account).collect(), report }
    }
}
