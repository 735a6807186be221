//! What the repairs and edits of all lines, taken together, say of each.

use culprit_store::{EditCure, EditKind, Judgement, Run};

use crate::bugs::facts::BugFacts;
use crate::program::catalog::Line;
use crate::runs::edit::Edit;
use crate::runs::repair::Repair;
use crate::score::contents::Contents;
use crate::score::traced::TracedFailure;

/// What a test for null counts for on the line that crashes, where it cannot but cure.
const AT_THE_CRASH: f64 = 0.25;
/// And a cure of a leak that adds no statement: any way round the allocation is one.
const ROUND_A_LEAK: f64 = 0.4;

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
pub fn weigh(
    facts: &BugFacts,
    traced: &[TracedFailure],
    lines: &[(Line, Contents)],
    origins: &[Line],
) -> Vec<Cure> {
    let checks = null_checks(facts, origins, &null_carriers(facts, traced));
    let first = checks.first().filter(|first| checks.iter().any(|it| it.line != first.line));
    let is_leak = facts.mostly(Run::leaked);
    let worth = |adds_statement: bool| if is_leak && !adds_statement { ROUND_A_LEAK } else { 1.0 };
    let merit = |edit: &Edit| {
        let is_at_crash = facts.stacks.crashes_at(edit.line) > 0.0;
        let is_trivial = is_at_crash && edit.cure.kind == EditKind::NullGuard;
        edit.cures_faithfully()
            * worth(edit.cure.kind == EditKind::BorrowedStatement)
            * if is_trivial { AT_THE_CRASH } else { 1.0 }
    };
    let has_right_answer = !facts.stacks.has_crash()
        && facts.mostly(|run| run.is_test() || run.judgement == Some(Judgement::Rejected));
    let divides_by_zero = facts.mostly(divided_by_zero);
    let only_failures_come = only_failures_reach_crash(facts, lines);
    // It may switch the crashing code off for good, and no run could tell.
    let is_blind_detour = |edit: &Edit| only_failures_come && edit.avoids_unwitnessed();
    // Leaving early cures a crash, a hang, a leak or a bad status, but seldom gives a right answer.
    let is_dodge = |edit: &Edit| match edit.cure.kind {
        EditKind::Reset => false,
        // A float divided by zero is no more right, but raises no signal.
        EditKind::Widening if divides_by_zero && facts.stacks.crashes_at(edit.line) > 0.0 => true,
        EditKind::BorrowedStatement if is_leak => false,
        EditKind::BorrowedStatement if is_blind_detour(edit) => true,
        _ if first.is_some() && is_blind_detour(edit) => true,
        _ => !has_right_answer && edit.is_unopposed() || is_leak && edit.is_guard(),
    };
    let of_line = |(line, contents): &(Line, Contents)| {
        if let Some(&first) = first.filter(|first| first.line == *line) {
            return Cure { merit: first.cures(), edit: Some(first.clone()), is_downstream: false };
        } else if first.is_some() && checks.iter().any(|check| check.line == *line) {
            return Cure { is_downstream: true, ..Cure::default() };
        }
        let repaired = contents.best_repair(Repair::cures_faithfully) * worth(false);
        let edits = facts.edits.iter().filter(|edit| edit.line == *line);
        let edits = edits.filter(|edit| !is_dodge(edit));
        // `i <= n - 1` reads better than `i < n - 0`, and which of them scores more is chance.
        let has_repair = contents.repairs.iter().any(Repair::is_flawless_cure);
        let is_repeat = |edit: &Edit| has_repair && edit.cure.kind == EditKind::Constant;
        let shown =
            edits.clone().filter(|it| it.is_flawless() && merit(it) > repaired && !is_repeat(it));
        Cure {
            merit: edits.map(merit).fold(repaired, f64::max),
            // Of equals the first, which is the likelier kind.
            edit: shown.min_by(|a, b| merit(b).total_cmp(&merit(a))).cloned(),
            is_downstream: false,
        }
    };
    lines.iter().map(of_line).collect()
}

fn only_failures_reach_crash(facts: &BugFacts, lines: &[(Line, Contents)]) -> bool {
    let crashing = lines.iter().filter(|(line, _)| facts.stacks.crashes_at(*line) > 0.0);
    let outcomes = crashing.flat_map(|(_, contents)| &contents.ran);
    outcomes.map(|&ran| facts.counted.split(ran, facts.cohort).passing).reduce(f64::max)
        == Some(0.0)
}

/// The checks that would each stop the null pointer on its way to the crash, earliest first.
fn null_checks<'a>(facts: &'a BugFacts, origins: &[Line], carriers: &[Line]) -> Vec<&'a Edit> {
    let stops_null = |edit: &&Edit| {
        let EditCure { kind, spared, trial, .. } = edit.cure;
        match kind {
            // Off the null's own way, a pointer that most passing runs have null is another one.
            EditKind::NullGuard => {
                let is_on_way =
                    carriers.contains(&edit.line) || facts.stacks.crashes_at(edit.line) > 0.0;
                edit.is_flawless() && (is_on_way || spared > trial.passing_tried)
            }
            // The passing runs that it changes are those in which the same call failed unnoticed.
            EditKind::ResultCheck => edit.cures_all() && origins.first() == Some(&edit.line),
            _ => false,
        }
    };
    let edits = if facts.mostly(used_null) { &facts.edits[..] } else { &[] };
    let mut checks: Vec<_> = edits.iter().filter(stops_null).collect();
    checks.sort_by_key(|check| (check.cure.onset, check.cure.trial.passing_changed));
    checks
}

/// The lines that brought a null pointer to the crash, if that is the failure.
pub fn null_carriers(facts: &BugFacts, traced: &[TracedFailure]) -> Vec<Line> {
    let traced = if facts.mostly(used_null) { traced } else { &[] };
    traced.iter().flat_map(|it| it.null_carriers(&facts.counted.catalog)).collect()
}

fn used_null(run: &Run) -> bool {
    run.crash.as_ref().is_some_and(|crash| crash.null_address)
}

/// ASan prints `FPE`, but gives the runtime only `signal`.
fn divided_by_zero(run: &Run) -> bool {
    let kinds = ["SIGFPE", "FPE", "signal", "integer-divide-by-zero"];
    run.crash.as_ref().is_some_and(|crash| kinds.contains(&&*crash.kind))
}
