//! The replays of one stored run, and what they show.

use std::time::{Duration, UNIX_EPOCH};

use culprit_store::{Ending, Invocation, Judgement, Origin, Printed, Run};

use super::checked::{Checked, Standing};
use super::history::{History, is_same_build};
use crate::difference::Difference;
use crate::execute::{expected_file, names_workspace};
use crate::sanitizers::Tools;

/// How often a case is tried in all: if it is known to fail only sometimes, if it seems fixed, if
/// it seems newly broken, and if its output seems changed.
const FLAKY_TRIES: u32 = 20;
const FIXED_TRIES: u32 = 10;
const NEWLY_FAILING_TRIES: u32 = 3;
const CHANGED_TRIES: u32 = 2;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ended {
    Passing,
    /// Whatever the rule, a case that hangs or is killed has not passed.
    Failing,
    /// The oracle declined to judge it.
    Unjudged,
    /// The test was skipped or disabled, or is gone.
    Absent,
}

#[derive(Clone)]
pub struct Try {
    pub run: Run,
    pub ended: Ended,
    pub reason: Option<String>,
    /// `None` if it is not kept, or cannot be the same twice.
    pub printed: Option<Printed>,
}

pub struct Tries<'a, 'h> {
    history: &'h History<'a>,
    /// The first that failed, or else the first.
    shown: Try,
    count: u32,
    failures: u32,
    output_varies: bool,
}

impl<'a, 'h> Tries<'a, 'h> {
    pub fn new(history: &'h History<'a>, first: Try) -> Self {
        let failures = u32::from(first.ended == Ended::Failing);
        Self { history, shown: first, count: 1, failures, output_varies: false }
    }

    pub fn add(&mut self, next: Try) {
        if matches!(next.ended, Ended::Unjudged | Ended::Absent) {
            return;
        }
        self.count += 1;
        self.output_varies |= next.printed != self.shown.printed;
        if next.ended == Ended::Failing {
            if self.failures == 0 {
                self.shown = next;
            }
            self.failures += 1;
        }
    }

    /// How many tries it takes to be sure of what these suggest.
    pub fn wanted(&self) -> u32 {
        let History { run, failed, is_flaky, .. } = self.history;
        match self.shown.ended {
            _ if self.is_mixed() || self.shown.run.ending == Ending::Timeout => 1,
            Ended::Unjudged | Ended::Absent => 1,
            _ if *is_flaky => FLAKY_TRIES,
            // Made-up cases are many and alike, so each repeats the others.
            Ended::Passing if *failed && run.origin != Origin::Explored => FIXED_TRIES,
            Ended::Passing if !failed && self.output_change().is_some() => CHANGED_TRIES,
            Ended::Failing if !failed => NEWLY_FAILING_TRIES,
            Ended::Passing | Ended::Failing => 1,
        }
    }

    /// `tools` gives those of each file that a run loaded, if they are known.
    pub fn conclude(
        self,
        invocation: &Invocation,
        tools: impl Fn(&Run) -> Option<Vec<Tools>>,
    ) -> Checked<'a> {
        let History { run: before, note, failed, .. } = *self.history;
        let is_same_build = is_same_build(&before.modules, &self.shown.run.modules);
        let mut is_broken = self.failures > 0;
        let (standing, remark) = match self.shown.ended {
            _ if self.is_mixed() => {
                let Self { failures, count, .. } = self;
                (Standing::Unsure, Some(format!("it failed {failures} of {count} tries")))
            }
            Ended::Failing if failed => (Standing::StillFailing, None),
            Ended::Failing => (Standing::NewlyFailing, None),
            Ended::Absent if failed => {
                is_broken = true;
                (
                    Standing::Unsure,
                    Some("it no longer runs, so nothing shows that it is fixed".into()),
                )
            }
            Ended::Unjudged if failed => {
                is_broken = true;
                let remark = "the oracle now skips it, so nothing shows that it is fixed";
                (Standing::Unsure, Some(remark.into()))
            }
            Ended::Absent | Ended::Unjudged => (Standing::Skipped, None),
            Ended::Passing if !failed => self.comparison(),
            Ended::Passing if is_same_build && self.has_new_expectation(invocation) => {
                (Standing::Fixed, Some("its expected file has changed".into()))
            }
            Ended::Passing => {
                let doubt = self.doubt(tools);
                is_broken = doubt.is_some();
                let doubt =
                    doubt.or(self.history.is_flaky.then_some("it failed only sometimes before"));
                match doubt {
                    Some(doubt) => {
                        (Standing::Unsure, Some(format!("{}, but {doubt}", self.passes())))
                    }
                    None => (Standing::Fixed, None),
                }
            }
        };
        let is_comparable =
            !failed && !self.history.is_mark && !before.is_test() && invocation.ctest.is_none();
        Checked {
            before,
            standing,
            failed_before: failed,
            reason_before: note.and_then(|note| note.reason.clone()),
            remark,
            tries: self.count,
            failures: self.failures,
            is_broken,
            is_same_build,
            lacks_output: is_comparable && !is_broken && self.stored_output().is_none(),
            reason_after: self.shown.reason,
            after: Run { name: before.name.clone(), ..self.shown.run },
        }
    }

    fn is_mixed(&self) -> bool {
        0 < self.failures && self.failures < self.count
    }

    fn passes(&self) -> String {
        match self.count {
            1 => "it passed".into(),
            count => format!("it passed all {count} tries"),
        }
    }

    /// Why the fault may well be there still, though the case passes.
    fn doubt(&self, tools: impl Fn(&Run) -> Option<Vec<Tools>>) -> Option<&'static str> {
        if self.history.failed_in(&self.shown.run.modules) {
            return Some("this same binary failed it before");
        }
        let before = self.history.run;
        if before.ending != Ending::Sanitizer {
            return None;
        }
        let kind = before.crash.as_ref().map_or("", |crash| crash.kind.as_str());
        let is_unseen = !tools(&self.shown.run)?.iter().any(|tools| tools.can_report(kind));
        is_unseen.then_some("the program is now built without the sanitizer that failed it")
    }

    fn has_new_expectation(&self, invocation: &Invocation) -> bool {
        let before = self.history.run;
        let edited = || {
            let input = before.input().and_then(|input| input.path.as_deref());
            let file = expected_file(invocation.expect.as_ref()?, &before.name, input).ok()?;
            file.metadata().ok()?.modified().ok()?.duration_since(UNIX_EPOCH).ok()
        };
        before.judgement == Some(Judgement::Rejected)
            && edited().is_some_and(|time| time > Duration::from_nanos(before.started))
    }

    /// Of a case that passed both times.
    fn comparison(&self) -> (Standing, Option<String>) {
        let status = match (self.history.run.ending, self.shown.run.ending) {
            (Ending::Exit(was), Ending::Exit(now)) if was != now => {
                Some(format!("its exit status was {was}, and is now {now}"))
            }
            _ => None,
        };
        match (status, self.output_change()) {
            (None, None) => (Standing::StillPassing, None),
            (None, Some(_)) if self.output_varies => {
                (Standing::Unsure, Some("its output is not the same from run to run".into()))
            }
            (Some(status), Some(output)) => {
                (Standing::Changed, Some(format!("{status}; {output}")))
            }
            (status, output) => (Standing::Changed, status.or(output)),
        }
    }

    fn stored_output(&self) -> Option<&'a Printed> {
        self.history.note?.printed.as_ref()
    }

    fn output_change(&self) -> Option<String> {
        let (was, now) = (self.stored_output()?, self.shown.printed.as_ref()?);
        if was == now || self.history.output_varies || names_workspace(&was.start) {
            return None;
        }
        Some(match Difference::first([&was.start, &now.start]) {
            Some(Difference { line, sides: [was, now] }) => {
                format!("its output differs at line {line}: was {was}, now {now}")
            }
            None => format!(
                "its output differs after the first {} bytes: it had {} in all, and now has {}",
                was.start.len(),
                was.length,
                now.length
            ),
        })
    }
}
