//! What to ask of a failed test, and of a run that an exception ended.

use culprit_analyzer::trace::Question;
use culprit_store::{Ending, Run};

use crate::execute::Execution;
use crate::framework_output::line_of;

/// What libstdc++ and libc++ say before they abort.
const UNCAUGHT: [&str; 2] = ["terminate called after throwing", "due to uncaught exception"];
/// What GoogleTest and Catch2 say of one that left a test.
const CAUGHT_BY_FRAMEWORK: [&str; 3] =
    [" thrown in ", "due to unexpected exception", "Actual: it throws"];

/// `None` for any other failure.
pub fn question(traced: &Execution) -> Option<Question> {
    let (run, complaint) = (&traced.record.run, traced.damage.as_deref().unwrap_or_default());
    let errors = String::from_utf8_lossy(&traced.stderr);
    match run.ending {
        Ending::Signal(libc::SIGABRT) if UNCAUGHT.iter().any(|it| errors.contains(it)) => {
            Some(Question::Throw)
        }
        Ending::Exit(_) | Ending::Marked { .. } if run.crash.is_none() && is_test(run) => {
            Some(match CAUGHT_BY_FRAMEWORK.iter().any(|it| complaint.contains(it)) {
                true => Question::Throw,
                false => Question::Rejection { line: line_of(complaint) },
            })
        }
        _ => None,
    }
}

fn is_test(run: &Run) -> bool {
    let case = run.replay.as_ref().map(|replay| &replay.case);
    case.is_some_and(|case| case.is_test() || crate::ctest::Selection::is_in(case))
}
