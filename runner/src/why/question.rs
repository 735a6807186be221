//! What to ask of a run that went wrong.

use culprit_analyzer::trace::Question;
use culprit_store::{Ending, Judgement};

use super::error::Unanswered;
use super::tracer::Subject;
use crate::execute::{Execution, GoodBuild, Setup, expected_file};
use crate::user_file::read_file;

/// The question for any kind of failure. `plain` is the subject's untraced run, and `traced` its
/// traced one. Where only a poorer question can be asked, `warnings` says why.
pub fn question_about(
    subject: &Subject,
    plain: &Execution,
    traced: &Execution,
    setup: &Setup,
    warnings: &mut Vec<String>,
) -> Result<Question, Unanswered> {
    if let Some(question) = super::rejection::question(traced) {
        return Ok(question);
    }
    let (plain, run) = (&plain.record.run, &traced.record.run);
    let ending = Question::Ending {
        is_stack_overflow: run.crash.as_ref().is_some_and(|crash| crash.kind == "stack-overflow"),
    };
    // Twins have no lines, so the stack is the plain run's.
    if let Some(leak) = plain.crash.as_ref().filter(|_| plain.leaked()) {
        let places = leak.stack.iter().filter_map(|frame| frame.location.as_ref());
        return Ok(Question::Leak { lines: places.map(|it| it.line).collect() });
    }
    let is_fuzzers_timeout = plain.crash.as_ref().is_some_and(|crash| crash.kind == "timeout");
    if run.ending == Ending::Timeout || is_fuzzers_timeout {
        return Ok(Question::Hang);
    }
    if run.crash.is_some()
        || run.judgement != Some(Judgement::Rejected)
        || subject.invocation.ctest.is_some()
    {
        return Ok(ending);
    }
    let Some(expected) = right_output(subject, traced, setup)? else {
        warnings.push(
            "An oracle does not say which byte is wrong, so this is the chain behind the run's end. \
             Give --expect or --good, or --at the line that prints it."
                .into(),
        );
        return Ok(ending);
    };
    Ok(Question::Output { printed: traced.stdout.clone(), expected })
}

/// What the subject should have printed, if that is known.
fn right_output(
    subject: &Subject,
    traced: &Execution,
    setup: &Setup,
) -> crate::Result<Option<Vec<u8>>> {
    let Subject { invocation, case, .. } = subject;
    if let Some(folder) = invocation.expect.as_ref().filter(|_| !subject.is_made_up) {
        let input = case.case.input.as_ref().and_then(|input| input.path.as_deref());
        return read_file(&expected_file(folder, &case.name, input)?).map(Some);
    }
    if GoodBuild::of(invocation).is_none() {
        return Ok(None);
    }
    subject.executor(setup)?.good_output(&case.job(), &traced.stdout)
}
