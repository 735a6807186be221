//! What the store holds of an execution.

use culprit_store::{Ending, FailureRule, Note, Outcome, Printed, Record, Run};

use crate::Execution;
use crate::execute::SHELL_SIGNAL_BASE;

/// The marked runs, and the command as a whole if it has none or they miss its failure.
pub(crate) fn runs_of(execution: &Execution, rule: FailureRule) -> impl Iterator<Item = &Record> {
    let Execution { record, marked, .. } = execution;
    let fails = |record: &Record| rule.judge(&record.run) == Outcome::Failing;
    let explains =
        |mark: &Record| fails(mark) && (record.run.crash.is_none() || mark.run.crash.is_some());
    let counts = marked.is_empty() || fails(record) && !marked.iter().any(explains);
    marked.iter().chain(counts.then_some(record))
}

/// The note on one of its runs. Marked runs share the output and the status, so theirs have neither.
pub(crate) fn note_of(execution: &Execution, run: &Run, rule: FailureRule) -> Note {
    let passes = rule.judge(run) == Outcome::Passing;
    let mut note = Note::default();
    if execution.marked.is_empty() {
        note.printed = (passes && !run.is_test()).then(|| Printed::of(&execution.stdout));
        note.status = match run.ending {
            Ending::Signal(signal) | Ending::Killed(signal) => Some(SHELL_SIGNAL_BASE + signal),
            ending => ending.status(),
        };
    }
    note.reason = execution.damage.clone().filter(|_| !passes);
    note
}
