//! The edit that declares a narrow variable as an `int`.
//!
//! A type cannot be switched while the program runs. But C reads a narrower integer as an `int`, so if one
//! is set only once, each reading of it can be switched to the value that it was given.

use std::ops::Range;

use culprit_store::EditKind;

use super::edit::{Edit, Form};
use super::material::Scene;
use crate::attempt::request::assigns;
use crate::attempt::statements::Kind;
use crate::attempt::tokens::Token;

const NARROW_TYPES: [&str; 14] = [
    "char",
    "signed char",
    "unsigned char",
    "short",
    "short int",
    "unsigned short",
    "unsigned short int",
    "int8_t",
    "uint8_t",
    "int16_t",
    "uint16_t",
    "u8",
    "u16",
    "s16",
];
/// What sees a variable's own type or place, and not only its value.
const SEEING_TYPE: [&str; 7] = ["&", "++", "--", "sizeof", "typeof", "__typeof__", "_Generic"];

/// `value` is what the statement reads. `None` unless it declares one narrow variable, set only there.
pub fn widened(scene: &Scene, value: &Range<usize>) -> Option<Edit> {
    let (span, tokens) = (&scene.statement().tokens, scene.tokens);
    if scene.statement().kind != Kind::Declaration || value.end + 1 != span.end {
        return None;
    }
    let name = value.start.checked_sub(2)?;
    let declared = span.start + usize::from(tokens[span.start].is("const"))..name;
    if declared.is_empty() || !NARROW_TYPES.contains(&&*scene.text(&declared)) {
        return None;
    }
    let mut depth = 0;
    let scope = (span.end..tokens.len()).take_while(|&at| {
        depth += i32::from(tokens[at].is("{")) - i32::from(tokens[at].is("}"));
        depth >= 0
    });
    let is_use =
        |&at: &usize| tokens[at].text == tokens[name].text && !tokens[at - 1].is_any(&[".", "->"]);
    let reading = |at| is_plain_read(tokens, at).then(|| tokens[at].start..tokens[at].end());
    let readings = scope.filter(is_use).map(reading).collect::<Option<_>>()?;
    let shown = scene.replaced(span, &declared, "int");
    Some(Edit { kind: EditKind::Widening, form: Form::Widened { readings }, shown })
}

fn is_plain_read(tokens: &[Token], at: usize) -> bool {
    let before = tokens[..at].iter().rev().find(|token| !token.is("("));
    let after = tokens[at + 1..].iter().find(|token| !token.is(")"));
    !before.is_some_and(|token| token.is_any(&SEEING_TYPE))
        && !after.is_some_and(|token| assigns(token) || token.is_any(&["++", "--"]))
}
