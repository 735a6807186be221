//! What a store knows about each case.

use std::collections::BTreeMap;

use culprit_store::{Ending, FailureRule, Invocation, ModuleId, Note, Notes, Outcome, Run};

use crate::{Replayer, Result, ctest};

/// The stored runs of one name that came of one case.
pub struct History<'a> {
    /// The latest that failed, or else the latest.
    pub run: &'a Run,
    pub note: Option<&'a Note>,
    pub failed: bool,
    /// Whether it is a test that the program marked, and not the command as a whole.
    pub is_mark: bool,
    /// The builds in which it failed.
    failing_builds: Vec<&'a [ModuleId]>,
    /// Whether one build both failed it and passed it.
    pub is_flaky: bool,
    /// Whether one build passed it with two outputs.
    pub output_varies: bool,
}

impl<'a> History<'a> {
    /// One for each name among a case's `runs`, which are oldest first.
    pub fn all(
        runs: &[&'a Run],
        invocation: &Invocation,
        rule: FailureRule,
        replayer: &'a Replayer,
    ) -> Result<Vec<Self>> {
        let notes = replayer.notes()?;
        let mut by_name = BTreeMap::<&str, Vec<_>>::new();
        for &run in runs {
            if let Some(failed) = failed(run, invocation, rule) {
                by_name.entry(&run.name).or_default().push((run, failed));
            }
        }
        let mut all: Vec<_> = by_name.values().filter_map(|runs| Self::of(runs, notes)).collect();
        // A marked test that crashed ends like any other run.
        let has_marks = all.iter().any(|history| history.is_mark);
        for History { run, is_mark, .. } in &mut all {
            *is_mark = match invocation.ctest {
                Some(_) => replayer.is_mark(run),
                None => *is_mark || has_marks && replayer.is_mark(run),
            };
        }
        Ok(all)
    }

    fn of(runs: &[(&'a Run, bool)], notes: &'a Notes) -> Option<Self> {
        let &(run, failed) = runs.iter().max_by_key(|(_, failed)| failed)?;
        let note = notes.of(run.id);
        let with = |outcome| runs.iter().filter(move |it| it.1 == outcome).map(|it| it.0);
        let printed = |run: &Run| notes.of(run.id)?.printed.as_ref();
        let passed_a_repeat = |(run, _): &(&Run, bool)| {
            let tries = notes.of(run.id).and_then(|note| note.tries);
            tries.is_some_and(|tries| tries.failed < tries.of)
        };
        let mut failing_builds: Vec<_> = with(true).map(|run| &*run.modules).collect();
        failing_builds.dedup();
        let mut alike =
            with(false).filter(|other| other.modules == run.modules).filter_map(printed);
        let mut history = Self {
            run,
            note,
            failed,
            is_mark: matches!(run.ending, Ending::Marked { .. }),
            failing_builds,
            is_flaky: failed && runs.iter().any(passed_a_repeat),
            output_varies: alike.any(|other| Some(other) != printed(run)),
        };
        history.is_flaky |= with(false).any(|run| history.failed_in(&run.modules));
        Some(history)
    }

    pub fn failed_in(&self, build: &[ModuleId]) -> bool {
        self.failing_builds.iter().any(|failing| is_same_build(failing, build))
    }
}

/// `None` for a run that counts neither way.
pub fn failed(run: &Run, invocation: &Invocation, rule: FailureRule) -> Option<bool> {
    match rule.judge(run) {
        Outcome::Excluded => {
            (invocation.ctest.is_some() && ctest::did_not_run(run)).then_some(true)
        }
        outcome => Some(outcome == Outcome::Failing),
    }
}

/// A run that ends early may have loaded only some of the modules.
pub fn is_same_build(one: &[ModuleId], other: &[ModuleId]) -> bool {
    let within = |few: &[ModuleId], many: &[ModuleId]| {
        !few.is_empty() && few.iter().all(|module| many.contains(module))
    };
    within(one, other) || within(other, one)
}
