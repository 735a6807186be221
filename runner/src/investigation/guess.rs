//! What to take for the failure, when no flag says and no run crashes or is rejected.

use culprit_store::FailureRule;

use super::context::Context;
use crate::execute::names_input;
use crate::suite::CaseSource;
use crate::{Result, Suite, Tally};

/// A wider rule than the store's, under which some of the runs fail, and a sentence that says so.
pub(super) fn guess(
    context: &Context,
    suite: &Suite,
    tally: &Tally,
) -> Result<Option<(FailureRule, String)>> {
    let (invocation, chosen) = (&suite.invocation, context.store.chosen_rule()?);
    let (rule, wants_only_crashes) =
        (chosen.unwrap_or_default(), chosen == Some(FailureRule::default()));
    let runs = |count: usize| match tally.total() {
        1 => "the run".into(),
        total => format!("{count} of the {total} runs"),
    };
    // A good build or an oracle has accepted the status along with the output.
    let is_judged = invocation.oracle.is_some();
    let (rule, what, flag) = match tally {
        _ if tally.failing > 0 || invocation.ctest.is_some() || wants_only_crashes => {
            return Ok(None);
        }
        Tally { timed_out: count @ 1.., .. } => {
            let seconds = invocation.timeout.as_secs_f64();
            let what = format!("a hang: {} had not ended after {seconds:.1} s", runs(*count));
            (FailureRule { timeout: true, ..rule }, what, "If it is only slow, raise `--timeout`")
        }
        Tally { nonzero_exits: count @ 1.., .. } if !is_judged => {
            let what = format!("a non-zero exit status, which {} had", runs(*count));
            let has_files = suite.cases.iter().any(|it| matches!(it, CaseSource::File { .. }));
            let is_on_stdin = has_files && !names_input(&invocation.command);
            let remedy = match is_on_stdin && *count == tally.total() {
                true => "If the program wants a file, put `@@` in the command where its name goes",
                false => "`--fail-on crash` turns this off",
            };
            (FailureRule { exit: true, ..rule }, what, remedy)
        }
        _ => return Ok(None),
    };
    Ok(Some((rule, format!("The failure is taken to be {what}. {flag}."))))
}
