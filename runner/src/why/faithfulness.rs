//! Whether tracing changed a run.

use culprit_analyzer::describe_failure;
use culprit_store::Run;

use crate::execute::Execution;

/// How a traced run differs from the plain one, if it does.
pub fn difference(plain: &Execution, traced: &Execution) -> Option<String> {
    let kind = |run: &Run| (run.ending, run.crash.as_ref().map(|crash| crash.kind.clone()));
    let ending = |run: &Run| describe_failure(&Run { judgement: None, ..run.clone() });
    let (before, after) = (&plain.record.run, &traced.record.run);
    let what = if kind(before) != kind(after) {
        format!("ended with {}, and the plain run with {}", ending(after), ending(before))
    } else if plain.stdout != traced.stdout
        && !before.is_test()
        && before.ending != culprit_store::Ending::Timeout
    {
        "printed something other than the plain run".into()
    } else {
        return None;
    };
    Some(format!(
        "The traced run {what}, so this may not be the same failure. The program depends on chance, \
         addresses or undefined behaviour; remove the chance, or try another -O level or a sanitizer."
    ))
}
