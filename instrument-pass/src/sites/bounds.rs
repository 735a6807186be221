//! Tells a bounds check from any other comparison.

use rustc_hash::FxHashSet;

use super::accesses::index_of;
use crate::llvm::{Operation, Operator, Value};
use crate::source::{Source, Text};

/// Words that make a name a length, a position or a limit.
const LENGTH_WORDS: [&str; 24] = [
    "len",
    "length",
    "size",
    "sz",
    "count",
    "cnt",
    "cap",
    "capacity",
    "idx",
    "index",
    "pos",
    "offset",
    "off",
    "limit",
    "end",
    "max",
    "avail",
    "remaining",
    "used",
    "bytes",
    "n",
    "i",
    "j",
    "k",
];
/// These also count at the end of a longer word, as in `strlen` and `bufsize`.
const LENGTH_SUFFIXES: [&str; 4] = ["len", "size", "count", "idx"];
const MAX_TERMS: usize = 16;

pub struct Bounds<'a, 'm> {
    source: &'a Source<'a, 'm>,
    /// What the function indexes with, anywhere.
    indices: FxHashSet<Text>,
}

impl<'a, 'm> Bounds<'a, 'm> {
    pub fn new(source: &'a Source<'a, 'm>) -> Self {
        let indices = source.flow.instructions().filter_map(index_of);
        Self { source, indices: indices.flat_map(|index| terms(source, index.value())).collect() }
    }

    pub fn is_check(&self, comparison: Value<'m>, is_equality: bool) -> bool {
        let is_extent = |side: Value<'m>| {
            terms(self.source, side)
                .iter()
                .any(|term| self.indices.contains(term) || names_a_length(term.as_str()))
        };
        let sides = [comparison.operand(0), comparison.operand(1)];
        if is_equality {
            return sides.into_iter().all(is_extent);
        }
        let ends_a_loop =
            comparison.block().is_some_and(|block| block.value().is_named("for.cond"));
        ends_a_loop || sides[0].is_pointer() || sides.into_iter().any(is_extent)
    }
}

/// The variables, fields and calls that a sum or product is made of.
fn terms<'m>(source: &Source<'_, 'm>, value: Value<'m>) -> Vec<Text> {
    let (mut terms, mut pending) = (Vec::new(), vec![value]);
    while let Some(value) = pending.pop().filter(|_| terms.len() < MAX_TERMS) {
        let value = value.unpromoted();
        match value.operation() {
            Operation::Binary {
                operator: Operator::Add | Operator::Subtract | Operator::Multiply,
                left,
                right,
            } => pending.extend([left, right]),
            Operation::Cast { operand, .. } => pending.push(operand),
            Operation::Extract { aggregate } if aggregate.is_instrumentation() => {
                pending.extend(aggregate.arguments())
            }
            Operation::Load { .. } | Operation::Call { .. } => {
                terms.push(source.expression(value).text)
            }
            _ => {}
        }
    }
    terms
}

/// Judges by the last name in the text, so `b->len` is a length and `flags[i]` is not.
fn names_a_length(text: &str) -> bool {
    let path = text.trim_end_matches("(...)").trim_end_matches("()");
    let name = path
        .rsplit(|letter: char| !letter.is_alphanumeric() && letter != '_')
        .next()
        .unwrap_or(path);
    let mut spaced = String::new();
    for (letter, previous) in name.chars().zip(" ".chars().chain(name.chars())) {
        if letter.is_uppercase() && previous.is_lowercase() {
            spaced.push('_');
        }
        spaced.push(letter.to_ascii_lowercase());
    }
    let is_length = |word: &str| {
        LENGTH_WORDS.contains(&word) || LENGTH_SUFFIXES.iter().any(|suffix| word.ends_with(suffix))
    };
    spaced.split(|letter: char| !letter.is_alphabetic()).any(is_length)
}
