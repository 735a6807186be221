//! The edit that declares a narrow variable as an `int`.
//!
//! A type cannot be switched while the program runs. But C reads a narrower integer as an `int`, so one
//! that is set only once can be an `int` throughout, with its value cut short unless the edit is on.

use std::ops::Range;

use culprit_store::EditKind;

use super::edit::{Edit, Form};
use super::material::Scene;
use crate::attempt::request::assigns;
use crate::attempt::statements::Kind;
use crate::attempt::tokens::{Token, closing};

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
const SEEING_TYPE: [&str; 6] = ["&", "++", "--", "sizeof", "typeof", "__typeof__"];

/// `value` is what the statement reads. `None` unless it declares one narrow variable, set only there.
pub fn widened(scene: &Scene, value: &Range<usize>) -> Option<Edit> {
    let (span, tokens) = (&scene.statement().tokens, scene.tokens);
    if scene.statement().kind != Kind::Declaration || value.end + 1 != span.end {
        return None;
    }
    let name = value.start.checked_sub(2)?;
    let declared = span.start + usize::from(tokens[span.start].is("const"))..name;
    let narrow = (!declared.is_empty()).then(|| scene.text(&declared))?;
    let mut uses = (span.end..tokens.len()).filter(|&it| tokens[it].text == tokens[name].text);
    if !NARROW_TYPES.contains(&&*narrow) || !uses.all(|it| is_plain_read(tokens, it)) {
        return None;
    }
    let bytes = tokens[declared.start].start..tokens[declared.end - 1].end();
    let shown = scene.replaced(span, &declared, "int");
    Some(Edit { kind: EditKind::Widening, form: Form::Widened { bytes, narrow }, shown })
}

fn is_plain_read(tokens: &[Token], at: usize) -> bool {
    let before = tokens[..at].iter().rev().find(|token| !token.is("("));
    let after = tokens[at + 1..].iter().find(|token| !token.is(")"));
    // A macro may do anything with its arguments.
    let is_macro_around = |name: usize| {
        tokens[name].text[0].is_ascii_uppercase() && closing(tokens, name + 1) > Some(at)
    };
    !before.is_some_and(|token| token.is_any(&SEEING_TYPE))
        && !after.is_some_and(|token| assigns(token) || token.is_any(&["++", "--"]))
        && !(0..at).any(is_macro_around)
}
