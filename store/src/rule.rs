//! Which runs count as failing.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Ending, Judgement, Run};

/// The endings that fail a run, besides crashes and rejected output.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct FailureRule {
    pub exit: bool,
    pub timeout: bool,
    pub killed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Outcome {
    Passing,
    Failing,
    Excluded,
}

impl Outcome {
    pub fn name(self) -> &'static str {
        match self {
            Self::Passing => "passing",
            Self::Failing => "failing",
            Self::Excluded => "excluded",
        }
    }
}

impl FailureRule {
    /// A run that fails under any rule fails under this one.
    pub const STRICTEST: Self = Self { exit: true, timeout: true, killed: true };

    pub fn judge(self, run: &Run) -> Outcome {
        let failing_or = |fails, otherwise| if fails { Outcome::Failing } else { otherwise };
        match (run.judgement, run.ending) {
            (Some(Judgement::Absolved), _) => Outcome::Passing,
            (Some(Judgement::Skipped), _) => Outcome::Excluded,
            (Some(Judgement::Rejected), _) | (_, Ending::Signal(_) | Ending::Sanitizer) => {
                Outcome::Failing
            }
            (_, Ending::Exit(status)) => failing_or(self.exit && status != 0, Outcome::Passing),
            (_, Ending::Marked { failed }) => failing_or(failed, Outcome::Passing),
            (_, Ending::Timeout) => failing_or(self.timeout, Outcome::Excluded),
            (_, Ending::Killed(_)) => failing_or(self.killed, Outcome::Excluded),
            (_, Ending::Unfinished) => Outcome::Excluded,
        }
    }
}

/// The list that `--fail-on` takes.
impl FromStr for FailureRule {
    type Err = String;

    fn from_str(list: &str) -> Result<Self, String> {
        let mut rule = Self::default();
        for word in list.split(',').map(str::trim) {
            match word {
                "exit" => rule.exit = true,
                "timeout" => rule.timeout = true,
                "killed" => rule.killed = true,
                "crash" | "" => {}
                _ => return Err(format!("`{word}` is not one of crash, exit, timeout and killed")),
            }
        }
        Ok(rule)
    }
}

impl fmt::Display for FailureRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words = [
            ("crash", true),
            ("exit", self.exit),
            ("timeout", self.timeout),
            ("killed", self.killed),
        ];
        let chosen: Vec<_> = words.iter().filter(|word| word.1).map(|word| word.0).collect();
        f.write_str(&chosen.join(","))
    }
}
