//! An experiment as a diff of one line, with what it cured and what it was checked against.

use std::ops::Range;

use culprit_analyzer::report::{Edit, Trial, TriedChange};
use culprit_format::sites::Role;

use crate::sources::{Sources, display};
use crate::span::{self, Extent};
use crate::tokens::{self, Token, find_outermost};
use crate::wording::{count, place};

/// The whole line if the expression is there as the compiler words it, or else the expression alone.
pub fn before_and_after(tried: &TriedChange, sources: &Sources) -> Option<(String, String)> {
    let edit = tried.edit.as_ref()?;
    let line = sources.line(&tried.location).filter(|_| tried.location.column > 0);
    let in_line = line.and_then(|line| {
        let (bytes, new) = replacement(line, tried.location.column, tried.role, edit)?;
        let edited = [&line[..bytes.start], new.as_bytes(), &line[bytes.end..]].concat();
        Some((display(line.trim_ascii()), display(edited.trim_ascii())))
    });
    Some(in_line.unwrap_or_else(|| match edit {
        Edit::Replace { before, after } => (before.clone(), after.clone()),
        Edit::Adjust { value, operator, operand } => {
            let assigned =
                if tried.role == Role::Assignment { format!("{value} = ") } else { String::new() };
            let old = if tried.role == Role::Assignment { "..." } else { value };
            (
                format!("{assigned}{old}"),
                format!("{assigned}{}", adjusted(old, *operator, *operand)),
            )
        }
    }))
}

fn replacement(
    line: &[u8],
    column: u32,
    role: Role,
    edit: &Edit,
) -> Option<(Range<usize>, String)> {
    let tokens = tokens::split(line);
    let point = span::point(&tokens, column)?;
    let bytes = |range: &Range<usize>| tokens[range.start].start..tokens[range.end - 1].bytes().end;
    let text = |range: &Range<usize>| String::from_utf8_lossy(&line[bytes(range)]).into_owned();
    match edit {
        Edit::Replace { before, after } => {
            if let Some(found) = nearest(&tokens, before, point) {
                return Some((bytes(&found), after.clone()));
            }
            let (found, number) = with_constant_respelled(&tokens, before, point)?;
            let spelling = text(&(found.end - 1..found.end));
            let after = match after.strip_suffix(&format!(" {number}")) {
                Some(start) => format!("{start} {spelling}"),
                None => after.clone(),
            };
            Some((bytes(&found), after))
        }
        Edit::Adjust { value, operator, operand } => {
            let found = match role {
                Role::Assignment => assigned_value(&tokens, point)?,
                Role::Returned => span::around(&tokens, point, Extent::Expression),
                _ => nearest(&tokens, value, point)?,
            };
            let (left, right) =
                (found.start.checked_sub(1).map(|it| &tokens[it]), tokens.get(found.end)?);
            let stands_alone = left.is_some_and(|it| it.is_any(&["=", "(", "[", ",", "return"]))
                && right.is_any(&[";", ")", "]", ","]);
            let new = adjusted(&text(&found), *operator, *operand);
            match role {
                _ if stands_alone => Some((bytes(&found), new)),
                Role::Assignment | Role::Returned => None,
                _ => Some((bytes(&found), format!("({new})"))),
            }
        }
    }
}

/// The right side of the line's one plain assignment, if the point is in that.
fn assigned_value(tokens: &[Token], point: usize) -> Option<Range<usize>> {
    let whole = span::around(tokens, point, Extent::Expression);
    let mut assignments = whole.clone().filter(|index| tokens[*index].assigns());
    let equals = assignments.next().filter(|index| tokens[*index].is("="))?;
    (assignments.next().is_none() && equals + 1 < whole.end).then_some(equals + 1..whole.end)
}

/// Where `code` stands in a line: its one occurrence, or that which holds the point.
fn nearest(tokens: &[Token], code: &str, point: usize) -> Option<Range<usize>> {
    let wanted = tokens::split(code.as_bytes());
    let is_there = |start: &usize| {
        let there = tokens.get(*start..start + wanted.len());
        let is_member = *start > 0 && tokens[start - 1].is_any(&["->", "."]);
        !is_member
            && there.is_some_and(|there| there.iter().zip(&wanted).all(|(a, b)| a.text == b.text))
    };
    let found: Vec<_> =
        (0..tokens.len()).filter(is_there).map(|start| start..start + wanted.len()).collect();
    let only = found.first().filter(|_| found.len() == 1);
    found.iter().find(|range| range.contains(&point)).or(only).filter(|it| !it.is_empty()).cloned()
}

/// Where a comparison with a number stands, if the source has a character or a macro for that.
fn with_constant_respelled<'a>(
    tokens: &[Token],
    comparison: &'a str,
    point: usize,
) -> Option<(Range<usize>, &'a str)> {
    let (start, number) = comparison.rsplit_once(' ').filter(|it| it.1.parse::<i128>().is_ok())?;
    let found = nearest(tokens, start, point).filter(|found| found.contains(&point))?;
    let is_whole = tokens.get(found.end + 1)?.is_any(&[")", ";", ",", "?", "&&", "||"]);
    is_whole.then_some((found.start..found.end + 1, number))
}

fn adjusted(value: &str, operator: char, operand: u8) -> String {
    let binds_less = |token: &Token| {
        let is_additive = token.is_any(&["+", "-", "*", "/", "%"]);
        let is_postfix = token.is_word() || token.opens() || token.is_any(&["->", ".", "++", "--"]);
        !(is_postfix || is_additive && "+-".contains(operator))
    };
    match find_outermost(&tokens::split(value.as_bytes()), binds_less) {
        Some(_) => format!("({value}) {operator} {operand}"),
        None => format!("{value} {operator} {operand}"),
    }
}

/// Whole sentences. With a diff to follow, the change needs no words.
pub fn outcome(tried: &TriedChange, has_diff: bool) -> String {
    let Trial { cured, failing_tried, passing_tried, passing_changed, .. } = tried.trial;
    let change = if has_diff { "this change" } else { &tried.change };
    let checked = match (passing_tried, passing_changed) {
        (0, _) if tried.spared > 0 => {
            format!(" and made no difference in {} passing", tried.spared)
        }
        (0, _) => "; it was tried on no passing input".into(),
        (tried, 0) => format!(" and altered none of {tried} passing"),
        (tried, changed) => format!(" and altered {changed} of {tried} passing"),
    };
    let doubt = match &tried.doubts[..] {
        [] => String::new(),
        doubts => format!(" It may only avoid the mistake: {}.", doubts.join("; ")),
    };
    let failing = count(failing_tried.into(), "failing input");
    format!("At {}, {change} cured {cured} of {failing}{checked}.{doubt}", place(&tried.location))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `@` marks the column.
    fn edited(line: &str, role: Role, edit: &Edit) -> Option<String> {
        let column = line.find('@').unwrap() as u32 + 1;
        let mut line = line.replace('@', "");
        let (bytes, new) = replacement(line.as_bytes(), column, role, edit)?;
        line.replace_range(bytes, &new);
        Some(line)
    }

    #[test]
    fn an_edit_lands_on_its_own_expression_or_nowhere() {
        use Role::*;
        let replace = |before: &str, after: &str| Edit::Replace {
            before: before.into(),
            after: after.into(),
        };
        let adjust = |value: &str, operator, operand| Edit::Adjust {
            value: value.into(),
            operator,
            operand,
        };
        for (line, role, edit, expected) in [
            (
                "for (i=0; i@<=n; i++)",
                Condition,
                replace("i <= n", "i < n"),
                Some("for (i=0; i < n; i++)"),
            ),
            ("if (a < b || a @< b)", Condition, replace("a < b", "0"), Some("if (a < b || 0)")),
            ("if (i @<= LIMIT)", Condition, replace("i <= 8", "i < 8"), Some("if (i < LIMIT)")),
            ("if (c @== 'p') f();", Condition, replace("c == 112", "0"), Some("if (0) f();")),
            ("if (i @<= LIMIT + 1)", Condition, replace("i <= 9", "0"), None),
            ("n @= a << 8 | b;", Assignment, adjust("n", '+', 1), Some("n = (a << 8 | b) + 1;")),
            ("int @n = a + f(b);", Assignment, adjust("n", '-', 1), Some("int n = a + f(b) - 1;")),
            ("n @= a + b;", Assignment, adjust("n", '*', 2), Some("n = (a + b) * 2;")),
            ("n @+= a;", Assignment, adjust("n", '*', 2), None),
            ("n @= f(a,", Assignment, adjust("n", '+', 1), None),
            (
                "p = @malloc(s->len);",
                Argument,
                adjust("s->len", '+', 1),
                Some("p = malloc(s->len + 1);"),
            ),
            ("x = 2 * @len;", Divisor, adjust("len", '+', 1), Some("x = 2 * (len + 1);")),
            ("@return a - b;", Returned, adjust("f()", '/', 2), Some("return (a - b) / 2;")),
        ] {
            assert_eq!(edited(line, role, &edit).as_deref(), expected, "{line}");
        }
    }
}
