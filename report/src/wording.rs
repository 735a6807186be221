//! The phrases and sentences that every format shares. Code is set between backquotes.

use culprit_analyzer::report::{Counts, FoundRepair, RankedPredicate, RunCounts, Trial, Verdict};
use culprit_analyzer::trace::Via;
use culprit_store::{Crash, Frame, Location};

const CALLERS_SHOWN: usize = 3;

pub fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// "a, b and 3 more".
pub fn some_of(items: &[impl AsRef<str>], most: usize) -> String {
    let mut names: Vec<_> = items.iter().take(most).map(|item| item.as_ref().to_owned()).collect();
    if items.len() > most {
        names.push(format!("{} more", items.len() - most));
    }
    match names.split_last() {
        Some((last, others @ [_, ..])) => format!("{} and {last}", others.join(", ")),
        _ => names.concat(),
    }
}

/// A clause with a capital and a full stop.
pub fn sentence(clause: &str) -> String {
    let mut characters = clause.chars();
    let first = characters.next().map(|first| first.to_ascii_uppercase());
    first.into_iter().chain(characters).chain(['.']).collect()
}

pub fn place(location: &Location) -> String {
    format!("{}:{}", location.file, location.line)
}

pub fn mention(predicate: &RankedPredicate) -> String {
    format!("`{}` at {}", predicate.text, place(&predicate.location))
}

pub fn runs(runs: RunCounts) -> String {
    let RunCounts { passing, failing, excluded } = runs;
    let all = count(passing + failing + excluded, "run");
    let left_out = if excluded == 0 { String::new() } else { format!(", {excluded} excluded") };
    format!("{all}: {failing} failing, {passing} passing{left_out}")
}

/// The shares of runs that fail when a predicate is true, and when its site is reached.
pub fn failure_rates(counts: Counts) -> (f64, f64) {
    let rate = |failing: u64, passing: u64| failing as f64 / (failing + passing).max(1) as f64;
    (
        rate(counts.true_failing, counts.true_passing),
        rate(counts.observed_failing, counts.observed_passing),
    )
}

/// Never rounds "nearly all" to 100% or "a few" to 0%.
pub fn percent(share: f64) -> String {
    match share * 100.0 {
        value if value > 0.0 && value < 0.1 => "<0.1%".into(),
        value if value > 99.9 && value < 100.0 => ">99.9%".into(),
        value if (value > 0.0 && value < 1.0) || (value > 99.0 && value < 100.0) => {
            format!("{value:.1}%")
        }
        value => format!("{value:.0}%"),
    }
}

pub fn held(counts: Counts, failing: u64, passing: u64) -> String {
    let (in_failing, in_passing) = (counts.true_failing, counts.true_passing);
    let failing = count(failing, "failing run");
    format!("True in {in_failing} of {failing} and {in_passing} of {passing} passing")
}

pub fn contrast(counts: Counts) -> String {
    let (when_true, when_reached) = failure_rates(counts);
    let (when_true, when_reached) = (percent(when_true), percent(when_reached));
    format!("{when_true} fail when it is true, {when_reached} when it is merely reached")
}

pub fn increase(predicate: &RankedPredicate) -> String {
    let (increase, (low, high)) = (predicate.increase, predicate.increase_interval);
    format!("increase {increase:.2}, 95% interval {low:.2} to {high:.2}").replace("-0.00", "0.00")
}

/// What forcing showed, as a sentence.
pub fn forcing(verdict: &Verdict) -> String {
    match verdict {
        Verdict::Cause(trial) | Verdict::Bystander(trial) => format!("{}.", tally(trial)),
        Verdict::Gate(trial) if trial.skipped_work > 0 => {
            format!("{}; {} of the cures skipped the work.", tally(trial), trial.skipped_work)
        }
        Verdict::Gate(trial) => format!("{}.", tally(trial)),
        Verdict::Untested(Some(reason)) => format!("Untested: {reason}."),
        Verdict::Untested(None) => {
            "Untested: so far this is a correlation. `culprit confirm` tests it.".into()
        }
    }
}

fn tally(trial: &Trial) -> String {
    format!("Forcing this false {}", effect(trial))
}

/// What a repair did, as a sentence.
pub fn repair(FoundRepair { location, change, trial }: &FoundRepair) -> String {
    let mut clauses = vec![format!("At {}, {change} {}", place(location), effect(trial))];
    if trial.passing_tried == 0 {
        clauses.push("it was tried on no passing input".into());
    }
    if trial.skipped_work > 0 {
        clauses.push(format!("{} of the cures skipped the work", trial.skipped_work));
    }
    clauses.join("; ") + "."
}

/// What an experiment did to the inputs: "cured 8 of 8 failing inputs and changed 0 of 8 passing".
fn effect(trial: &Trial) -> String {
    let Trial { cured, passing_changed, passing_tried, .. } = trial;
    let cured = format!("cured {cured} of {}", count(trial.failing_tried.into(), "failing input"));
    match passing_tried {
        0 => cured,
        _ => format!("{cured} and changed {passing_changed} of {passing_tried} passing"),
    }
}

/// Sentences on where it crashed, and where its memory was freed and allocated.
pub fn crash(crash: &Crash) -> Vec<String> {
    let address = if crash.null_address { " on a null pointer" } else { "" };
    let place =
        trace(&crash.stack).map_or(", at no known line".into(), |trace| format!(" {trace}"));
    let memory = [("freed", &crash.freed), ("allocated", &crash.allocated)].into_iter();
    let memory = memory
        .filter_map(|(event, frames)| Some(format!("The memory was {event} {}.", trace(frames)?)));
    [format!("{}{address}{place}.", crash.kind)].into_iter().chain(memory).collect()
}

/// "at a.c:3 in `f`, from `g`, `main`".
pub fn trace(frames: &[Frame]) -> Option<String> {
    let mut locations = frames.iter().filter_map(|frame| frame.location.as_ref());
    let top = locations.next()?;
    let mut callers: Vec<_> = locations.map(|caller| format!("`{}`", caller.function)).collect();
    callers.dedup();
    callers.truncate(CALLERS_SHOWN);
    let from =
        if callers.is_empty() { String::new() } else { format!(", from {}", callers.join(", ")) };
    Some(format!("at {} in `{}`{from}", place(top), top.function))
}

/// How a step bears on another, as a verb that takes that step.
pub fn bearing(via: Via) -> &'static str {
    match via {
        Via::Address => "is an address or size in",
        Via::Condition => "leads to",
        Via::Skipped => "leaves an old value for",
        Via::Freed => "frees the memory of",
        _ => "flows into",
    }
}
