//! Explains a failing case that behaves differently in the sandbox.

use culprit_store::Invocation;

use super::context::Context;
use crate::{Error, Executor, NamedCase, Result};

const MOST_NAMED: usize = 4;

/// A sentence on what the sandbox denied the case, if anything.
pub(super) fn explain(
    context: &Context,
    invocation: &Invocation,
    case: &NamedCase,
) -> Result<Option<String>> {
    let setup = context.setup(true, context.until(1.0));
    let denials = match Executor::denials(invocation, &setup, &case.job()) {
        Err(Error::Stopped) => return Ok(None),
        denials => denials?,
    };
    let mut named: Vec<_> = denials.iter().take(MOST_NAMED).map(ToString::to_string).collect();
    if denials.len() > MOST_NAMED {
        named.push(format!("and {} more", denials.len() - MOST_NAMED));
    }
    Ok((!named.is_empty()).then(|| {
        format!(
            "{:?} does not fail in the same way in the sandbox, where experiments run. It was denied {}",
            case.name,
            named.join("; ")
        )
    }))
}
