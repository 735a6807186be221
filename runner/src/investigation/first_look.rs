//! The chain of one failing case, for a user who is waiting for the rest.

use culprit_analyzer::trace::Explanation;
use culprit_store::{Ending, Invocation, Selection};

use super::context::Context;
use crate::explore::Seed;
use crate::why::{Subject, question_about};

/// About half a second's work.
const MOST_EVENTS: u64 = 1 << 21;
/// The share of the budget by which it is given up.
const PATIENCE: f64 = 0.1;

/// `None` if it cannot be had quickly. The report says what stands in the way of a trace.
pub(super) fn chain(
    context: &Context,
    invocation: &Invocation,
    seed: &Seed,
) -> Option<Explanation> {
    if seed.record.run.ending == Ending::Timeout {
        return None;
    }
    let test_rules = context.store.snapshot(&Selection::default()).ok()?.test_rules().clone();
    let setup = context.setup(true, context.until(PATIENCE));
    let subject =
        Subject { invocation: invocation.clone(), case: seed.case.clone(), is_made_up: false };
    let plain = subject.run(&setup).ok()?;
    let (trace, traced) = subject.trace(&plain, &setup, &test_rules, MOST_EVENTS).ok()?;
    let question = question_about(&subject, &plain, &traced, &setup, &mut Vec::new()).ok()?;
    trace.explain(&question, None).ok()
}
