//! Widens the compiler's column, which is one point, to the expression that it stands for.

use std::ops::Range;

use culprit_format::sites::Role;

use crate::tokens::{self, Token, partner};

/// How much code around a point is meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// A name with its calls, subscripts and members: `table->slots[i]`.
    Postfix,
    /// One side of `&&` or `||`.
    Condition,
    /// Up to a comma or a semicolon, assignments included.
    Expression,
}

impl Extent {
    pub fn of(role: Role) -> Self {
        match role {
            Role::Dereference | Role::Index | Role::Result => Self::Postfix,
            Role::Condition | Role::Argument | Role::Divisor => Self::Condition,
            Role::Assignment | Role::Returned | Role::Entry | Role::Passage => Self::Expression,
        }
    }

    fn separates(self, left: &Token, right: &Token) -> bool {
        let either = |test: &dyn Fn(&Token) -> bool| test(left) || test(right);
        match self {
            Self::Expression => either(&|t| t.is_keyword() || t.is_any(&[";", ",", "{", "}"])),
            Self::Condition => {
                Self::Expression.separates(left, right)
                    || either(&|t| t.assigns() || t.is_any(&["&&", "||", "?", ":"]))
            }
            Self::Postfix => {
                let applies = (left.is_word() || left.closes()) && right.is_any(&["(", "["]);
                !applies && !either(&|t| t.is_any(&["->", "."]))
            }
        }
    }
}

/// The bytes of `line` to underline. Column 0 stands for all of its code.
pub fn bytes(line: &[u8], column: u32, extent: Extent) -> Range<usize> {
    let tokens = tokens::split(line);
    let found = match point(&tokens, column) {
        Some(index) => around(&tokens, index, extent),
        None => 0..tokens.len(),
    };
    match (tokens[found.clone()].first(), tokens[found].last()) {
        (Some(first), Some(last)) => first.start..last.bytes().end,
        _ => 0..0,
    }
}

/// The token at a column, which counts bytes from 1.
pub fn point(tokens: &[Token], column: u32) -> Option<usize> {
    let offset = (column as usize).checked_sub(1)?;
    tokens.iter().position(|token| token.bytes().end > offset)
}

/// The tokens of the expression at `index`.
pub fn around(tokens: &[Token], mut index: usize, extent: Extent) -> Range<usize> {
    let next_is = |index: usize, text| tokens.get(index + 1).is_some_and(|next| next.is(text));
    // A branch may be placed at its keyword, or at the operator that follows its condition.
    if tokens[index].is_keyword() && index + 1 < tokens.len() {
        let enters = next_is(index, "(") && index + 2 < tokens.len() && !tokens[index].is("return");
        index += if enters { 2 } else { 1 };
    } else if index > 0 && tokens[index].is_any(&["&&", "||", "?"]) {
        index -= 1;
    }
    let is_operator = !tokens[index].is_word() && !tokens[index].is_any(&["->", ".", "[", "("]);
    let extent = match extent {
        _ if tokens[index].assigns() => Extent::Expression,
        Extent::Postfix if is_operator => Extent::Condition,
        extent => extent,
    };

    let other = partner(tokens, index).unwrap_or(index);
    let (mut first, mut last) = (index.min(other), index.max(other));
    while first > 0 && !tokens[first - 1].opens() {
        let Some(further) = partner(tokens, first - 1) else { break };
        let heads_statement = further > 0
            && tokens[further].opens()
            && tokens[further - 1].is_any(&["if", "for", "while"]);
        if heads_statement || extent.separates(&tokens[first - 1], &tokens[first]) {
            break;
        }
        first = further;
    }
    while let Some(next) = tokens.get(last + 1) {
        if next.closes() || extent.separates(&tokens[last], next) {
            break;
        }
        last = partner(tokens, last + 1).unwrap_or(tokens.len() - 1);
    }
    first..last + 1
}

#[cfg(test)]
mod tests {
    use super::Extent::*;
    use super::*;

    /// `@` marks the column.
    fn underlined(line: &str, extent: Extent) -> String {
        let column = line.find('@').map_or(0, |at| at as u32 + 1);
        let line = line.replace('@', "");
        line[bytes(line.as_bytes(), column, extent)].to_owned()
    }

    #[test]
    fn a_column_widens_to_its_expression() {
        for (line, extent, expected) in [
            ("for (i = 0; i @<= buf->len; i++) {", Condition, "i <= buf->len"),
            ("if (a && f(x, y) @> 2 || b) go();", Condition, "f(x, y) > 2"),
            ("if (a[0] @&& b)", Condition, "a[0]"),
            ("if (!@p) return; /* ) */", Condition, "!p"),
            ("@switch (t->kind) {", Condition, "t->kind"),
            ("if (c @== ')' || c == ';')", Condition, "c == ')'"),
            ("while ((c = getc(f)) @!= EOF)", Condition, "(c = getc(f)) != EOF"),
            ("if (n) total @+= f(a, b);", Expression, "total += f(a, b)"),
            ("x = 1 + t->slots[i].@next->key * 2;", Postfix, "t->slots[i].next->key"),
            ("return @lookup(t, \"a)\") + 1;", Postfix, "lookup(t, \"a)\")"),
            ("n = @call(first,", Postfix, "call(first,"),
            ("  free(p); // gone", Postfix, "free(p);"),
            ("   @", Postfix, ""),
        ] {
            assert_eq!(underlined(line, extent), expected, "{line}");
        }
    }

    #[test]
    fn any_column_of_any_fragment_gives_a_range_within_it() {
        let code = b"} else if ((a[i] ? b : 'c) && !f(\"\\\"\", *p++)) { return (x); /* \xe9";
        for start in 0..code.len() {
            for end in start..=code.len() {
                for column in (0..=(end - start) as u32 + 2).step_by(3) {
                    let extent = [Postfix, Condition, Expression][end % 3];
                    assert!(bytes(&code[start..end], column, extent).end <= end - start);
                }
            }
        }
    }
}
