//! The constants that a unit compares its input with, from which `culprit explore` makes inputs.

use std::collections::BTreeSet;

use crate::llvm::{Module, Operation, Value};
use crate::sites::Candidate;

/// Keywords and magic numbers are short. Longer strings are messages.
const MAX_STRING_BYTES: usize = 32;

/// The literals that are in a table, or are passed to a function whose result is used.
pub fn strings(module: &Module) -> Vec<Vec<u8>> {
    let may_compare = |user: Value| match user.operation() {
        Operation::Call { .. } => user.users().next().is_some(),
        _ => user.is_constant(),
    };
    let is_word = |bytes: &&[u8]| {
        (1..=MAX_STRING_BYTES).contains(&bytes.len()) && !(bytes.len() > 1 && bytes.contains(&b'%'))
    };
    let compared = module.globals().filter(|global| global.users().any(may_compare));
    let strings: BTreeSet<_> = compared.filter_map(Value::string_literal).filter(is_word).collect();
    strings.into_iter().map(<[u8]>::to_vec).collect()
}

/// The integers in a condition or among a switch's labels.
pub fn numbers<'m>(condition: &Candidate<'m>) -> impl Iterator<Item = i64> + use<'m> {
    let instruction = condition.subject.of;
    let is_comparison = matches!(instruction.operation(), Operation::Compare { .. });
    instruction
        .operands()
        .filter(move |_| is_comparison)
        .chain(instruction.cases())
        .filter_map(Value::integer)
}
