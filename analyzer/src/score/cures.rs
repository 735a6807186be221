//! What the repairs and edits of all lines, taken together, say of each.

use culprit_store::{EditCure, EditKind, Judgement, Run};

use crate::bugs::facts::BugFacts;
use crate::program::catalog::Line;
use crate::runs::edit::Edit;
use crate::runs::repair::Repair;
use crate::score::contents::Contents;

/// What a test for null counts for on the line that crashes, where it cannot but cure.
const AT_THE_CRASH: f64 = 0.25;

#[derive(Default)]
pub struct Cure {
    /// How surely a change to the line cures as a fix would.
    pub merit: f64,
    /// The best edit that is fit to show, unless a repair does better.
    pub edit: Option<Edit>,
    /// It uses a null pointer that a check on an earlier line would have stopped.
    pub is_downstream: bool,
}

/// One for each line. `origins` gave the best predicate its operands.
pub fn weigh(facts: &BugFacts, lines: &[(Line, Contents)], origins: &[Line]) -> Vec<Cure> {
    let checks = null_checks(facts, origins);
    let first = checks.first().filter(|first| checks.iter().any(|it| it.line != first.line));
    let merit = |edit: &Edit| {
        let is_at_crash = facts.stacks.crashes_at(edit.line) > 0.0;
        let is_trivial = is_at_crash && edit.cure.kind == EditKind::NullGuard;
        edit.cures_faithfully() * if is_trivial { AT_THE_CRASH } else { 1.0 }
    };
    let is_leak = most_failures(facts, Run::leaked);
    let has_right_answer = !facts.stacks.has_crash()
        && most_failures(facts, |run| run.is_test() || run.judgement == Some(Judgement::Rejected));
    let divides_by_zero = most_failures(facts, divided_by_zero);
    // Leaving early cures a crash, a hang, a leak or a bad status, but seldom gives a right answer.
    let is_dodge = |edit: &Edit| match edit.cure.kind {
        EditKind::Reset => false,
        // A float divided by zero is no more right, but raises no signal.
        EditKind::Widening if divides_by_zero && facts.stacks.crashes_at(edit.line) > 0.0 => true,
        EditKind::BorrowedStatement if is_leak => false,
        _ => !has_right_answer && edit.is_unopposed() || is_leak && edit.is_guard(),
    };
    let of_line = |(line, contents): &(Line, Contents)| {
        if let Some(&first) = first.filter(|first| first.line == *line) {
            return Cure { merit: first.cures(), edit: Some(first.clone()), is_downstream: false };
        } else if first.is_some() && checks.iter().any(|check| check.line == *line) {
            return Cure { is_downstream: true, ..Cure::default() };
        }
        let repaired = contents.best_repair(Repair::cures_faithfully);
        let edits = facts.edits.iter().filter(|edit| edit.line == *line);
        let edits = edits.filter(|edit| !is_dodge(edit));
        let shown = edits.clone().filter(|edit| edit.is_flawless() && merit(edit) > repaired);
        Cure {
            merit: edits.map(merit).fold(repaired, f64::max),
            // Of equals the first, which is the likelier kind.
            edit: shown.min_by(|a, b| merit(b).total_cmp(&merit(a))).cloned(),
            is_downstream: false,
        }
    };
    lines.iter().map(of_line).collect()
}

/// The checks that would each stop the null pointer on its way to the crash, earliest first.
fn null_checks<'a>(facts: &'a BugFacts, origins: &[Line]) -> Vec<&'a Edit> {
    let stops_null = |edit: &&Edit| {
        let EditCure { kind, spared, trial, .. } = edit.cure;
        match kind {
            EditKind::NullGuard => edit.is_flawless() && spared > trial.passing_tried,
            // The passing runs that it changes are those in which the same call failed unnoticed.
            EditKind::ResultCheck => edit.cures_all() && origins.first() == Some(&edit.line),
            _ => false,
        }
    };
    let is_null = |run: &Run| run.crash.as_ref().is_some_and(|crash| crash.null_address);
    let edits = if most_failures(facts, is_null) { &facts.edits[..] } else { &[] };
    let mut checks: Vec<_> = edits.iter().filter(stops_null).collect();
    checks.sort_by_key(|check| (check.cure.onset, check.cure.trial.passing_changed));
    checks
}

/// ASan prints `FPE`, but gives the runtime only `signal`.
fn divided_by_zero(run: &Run) -> bool {
    let kinds = ["SIGFPE", "FPE", "signal", "integer-divide-by-zero"];
    run.crash.as_ref().is_some_and(|crash| kinds.contains(&&*crash.kind))
}

fn most_failures(facts: &BugFacts, holds: impl Fn(&Run) -> bool) -> bool {
    let (members, failures) = (&facts.cohort.members, &facts.counted.endings.failures);
    members.iter().filter(|&it| holds(&failures[it].record.run)).count() * 2 > members.count()
}
