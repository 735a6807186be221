//! One run in a list.

use std::io::{self, Write};

use culprit_report::printable;
use culprit_store::{Ending, FailureRule, Judgement, Location, Notes, Outcome, Run, signal_name};
use serde::Serialize;

/// Enough of an id to be unique among millions of runs.
const ID_DIGITS: usize = 12;

#[derive(Serialize)]
pub struct Summary<'a> {
    id: String,
    name: &'a str,
    ending: &'static str,
    status: Option<i32>,
    failing: bool,
    pub outcome: &'static str,
    crash: Option<&'a Location>,
    crash_kind: Option<&'a str>,
    /// Why it was excluded or rejected, where its ending does not say.
    reason: Option<&'a str>,
    origin: &'static str,
    weight: u32,
    build: Vec<String>,
    #[serde(skip)]
    run: &'a Run,
}

impl<'a> Summary<'a> {
    pub fn of(run: &'a Run, rule: FailureRule, notes: &'a Notes) -> Self {
        let outcome = rule.judge(run);
        let noted = notes.of(run.id).and_then(|note| note.reason.as_deref());
        Self {
            id: run.id.to_string(),
            name: &run.name,
            ending: run.ending.name(),
            status: run.ending.status(),
            failing: outcome == Outcome::Failing,
            outcome: outcome.name(),
            crash: run.crash.as_ref().and_then(|crash| crash.location()),
            crash_kind: run.crash.as_ref().map(|crash| &*crash.kind),
            reason: noted.or_else(|| plain_reason(run)).filter(|_| outcome != Outcome::Passing),
            origin: run.origin.name(),
            weight: run.weight,
            build: run.modules.iter().map(ToString::to_string).collect(),
            run,
        }
    }

    pub fn write_line(&self, out: &mut impl Write) -> io::Result<()> {
        let mut line = format!(
            "{}  {:<8}  {}  {}",
            &self.id[..ID_DIGITS],
            self.outcome,
            self.name,
            self.end()
        );
        if let Some(Location { file, line: number, function, .. }) = self.crash {
            line += &format!(" at {file}:{number} in {function}");
        }
        line += match self.run.judgement {
            Some(Judgement::Rejected) => ", rejected",
            Some(Judgement::Skipped) => ", skipped",
            _ => "",
        };
        if self.weight > 1 {
            line += &format!(", stands for {} runs", self.weight);
        }
        if let Some(reason) = self.reason {
            line += &format!(": {reason}");
        }
        writeln!(out, "{}", printable(&line))
    }

    fn end(&self) -> String {
        match (self.crash_kind, self.run.ending) {
            (Some(kind), _) => kind.to_owned(),
            (_, Ending::Exit(status)) => format!("exit {status}"),
            (_, Ending::Signal(number)) => signal_name(number),
            (_, Ending::Killed(number)) => format!("killed by {}", signal_name(number)),
            (_, ending) => ending.name().to_owned(),
        }
    }
}

/// What the run itself shows.
fn plain_reason(run: &Run) -> Option<&'static str> {
    match (run.ending, run.judgement) {
        (_, Some(Judgement::Skipped)) if run.modules.is_empty() => {
            Some("no instrumented program ran")
        }
        (Ending::Unfinished, None) => Some("it is still running, or nothing saw how it ended"),
        _ => None,
    }
}
