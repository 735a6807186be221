//! Finds where statements start and end, as far as that shows without types or macros.

use std::ops::Range;

use super::tokens::{Token, closing};

const CONTROLS: [&str; 4] = ["if", "while", "for", "switch"];
const JUMPS: [&str; 4] = ["return", "goto", "break", "continue"];

/// A simple statement with its `;`, or the head of an `if`, a loop or a `switch`.
#[derive(Clone, Debug)]
pub struct Statement {
    pub tokens: Range<usize>,
    /// Whether it is the whole body of another, with no braces.
    pub is_body: bool,
    pub kind: Kind,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Kind {
    /// With what it tests, which is empty in `for (;;)`.
    Head(Range<usize>),
    Declaration,
    Jump,
    Expression,
}

/// `tokens` have no preprocessor lines.
pub fn statements(tokens: &[Token]) -> Vec<Statement> {
    let (mut found, mut start, mut is_body) = (Vec::new(), 0, false);
    while let Some(first) = tokens.get(start) {
        let head = first.is_any(&CONTROLS).then(|| closing(tokens, start + 1)).flatten();
        let is_label = first.is_any(&["case", "default"])
            || first.is_word() && tokens.get(start + 1).is_some_and(|next| next.is(":"));
        (start, is_body) = if let Some(close) = head {
            let kind = Kind::Head(tested(tokens, start, close));
            found.push(Statement { tokens: start..close + 1, is_body, kind });
            (close + 1, true)
        } else if first.is_any(&["else", "do"]) {
            (start + 1, true)
        } else if is_label {
            ((start..tokens.len()).find(|&it| tokens[it].is(":")).unwrap_or(start) + 1, is_body)
        } else if let Some(next) = after_heading_macro(tokens, start) {
            (next, true)
        } else {
            let end = end_of(tokens, start);
            if end > start && tokens.get(end).is_some_and(|last| last.is(";")) {
                let kind = kind_of(&tokens[start..end]);
                found.push(Statement { tokens: start..end + 1, is_body, kind });
            }
            (end + 1, false)
        };
    }
    found
}

/// What follows a macro that stands for a label or for the head of a loop, as in `CASE(x):`.
fn after_heading_macro(tokens: &[Token], name: usize) -> Option<usize> {
    let is_macro = tokens[name].is_word() && !tokens[name].is_any(&JUMPS);
    let close = closing(tokens, name + 1).filter(|_| is_macro)?;
    match tokens.get(close + 1)? {
        next if next.is(":") => Some(close + 2),
        next => (next.is_word() && next.line > tokens[close].line).then_some(close + 1),
    }
}

fn tested(tokens: &[Token], keyword: usize, close: usize) -> Range<usize> {
    let mut ends = (keyword..close).filter(|&index| tokens[index].is(";"));
    match (ends.next(), ends.next()) {
        (Some(first), Some(second)) => first + 1..second,
        _ => keyword + 2..close,
    }
}

/// The `;` that ends what starts here, or else the brace of a block.
fn end_of(tokens: &[Token], start: usize) -> usize {
    let (mut depth, mut has_value) = (0, false);
    for (index, token) in tokens.iter().enumerate().skip(start) {
        has_value |= depth == 0 && token.is_any(&["=", "return"]);
        if depth == 0 && (token.is_any(&[";", "}"]) || token.is("{") && !has_value) {
            return index;
        }
        depth += i32::from(token.is_any(&["(", "{"]));
        depth -= i32::from(depth > 0 && token.is_any(&[")", "}"]));
    }
    tokens.len()
}

fn kind_of(tokens: &[Token]) -> Kind {
    // The rest of a type, as in `std::vector<int> &`.
    let mut depth = 0;
    let is_of_type = |pair: &&[Token]| {
        let [before, token] = [&pair[0], &pair[1]];
        let was_inside = depth > 0;
        depth += i32::from(token.is("<"));
        depth -= if was_inside && token.is_any(&[">", ">>"]) { token.text.len() as i32 } else { 0 };
        was_inside || before.is("::") || token.is_any(&["<", "::", "*", "&"])
    };
    let rest = tokens.windows(2).take_while(is_of_type).count();
    let is_named = tokens.get(1 + rest).is_some_and(Token::is_word);
    let is_basic =
        tokens[0].is_any(&["void", "char", "int", "long", "unsigned", "float", "double"]);
    match &tokens[0] {
        first if first.is_any(&JUMPS) => Kind::Jump,
        first if is_basic || first.is_word() && is_named && !first.is("delete") => {
            Kind::Declaration
        }
        _ => Kind::Expression,
    }
}
