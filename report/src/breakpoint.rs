//! Chooses a gdb breakpoint that stops where a predicate holds.
//!
//! gdb stops before a line runs, and on a loop's header only as the loop starts. It must not be
//! asked to repeat a call or an increment. So the predicate's own line and text often will not do.

use std::ops::Range;

use culprit_analyzer::report::RankedPredicate;
use culprit_format::sites::{Relation, Role};

use crate::sources::SourceText;
use crate::span::{self, Extent};
use crate::tokens::{self, Token, find_outermost, partner};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Breakpoint {
    /// `break FILE:LINE if CONDITION`.
    pub instruction: String,
    /// Whether it stops only where the predicate holds, or else at each visit to its line.
    pub is_exact: bool,
}

struct Stop {
    line: u32,
    condition: Option<String>,
}

/// The source from the start of the predicate's line.
struct Code<'a> {
    source: &'a SourceText,
    line: u32,
    tokens: Vec<Token<'a>>,
    /// The predicate's expression.
    site: Range<usize>,
}

impl Breakpoint {
    pub fn new(predicate: &RankedPredicate, source: Option<&SourceText>) -> Self {
        let location = &predicate.location;
        let extent = Extent::of(predicate.role);
        let stop = match source.and_then(|s| Code::new(s, location.line, location.column, extent)) {
            Some(code) => code.stop(&predicate.text, predicate.role),
            None => for_gdb(&predicate.text).map(|condition| Stop {
                line: location.line + u32::from(predicate.role == Role::Assignment),
                condition: Some(condition),
            }),
        };
        let is_exact = stop.is_some();
        let Stop { line, condition } =
            stop.unwrap_or(Stop { line: location.line, condition: None });
        let condition = condition.map_or(String::new(), |condition| format!(" if {condition}"));
        Self { instruction: at(&location.file, line) + &condition, is_exact }
    }
}

/// `break FILE:LINE`.
pub fn at(file: &str, line: u32) -> String {
    // gdb matches a file by the end of its path.
    let file = file.trim_start_matches("../");
    let is_plain = file.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c));
    if is_plain { format!("break {file}:{line}") } else { format!("break \"{file}\":{line}") }
}

impl<'a> Code<'a> {
    fn new(source: &'a SourceText, line: u32, column: u32, extent: Extent) -> Option<Self> {
        let tokens = tokens::split(source.onward(line)?);
        let site = span::around(&tokens, span::point(&tokens, column)?, extent);
        Some(Self { source, line, tokens, site })
    }

    fn stop(&self, predicate: &str, role: Role) -> Option<Stop> {
        let stored = self.stored_result(predicate);
        let condition = stored.clone().or_else(|| for_gdb(predicate));
        let condition = condition.filter(|condition| !self.is_guarded_access(condition));
        let is_settled = stored.is_none()
            && role != Role::Assignment
            && !self.assigns_operand_before_testing(predicate);
        match self.header() {
            Some(header)
                if self.tokens[header.start - 1].is("if") && is_settled && condition.is_some() =>
            {
                let in_body = self.ends_conjunction(&header, predicate, role);
                let stop =
                    in_body.then(|| self.stop_past(header, predicate, role, condition.clone()));
                Some(stop.flatten().unwrap_or(Stop { line: self.line, condition }))
            }
            // The header itself may crash, so only a stop before it is of use.
            Some(header) if matches!(role, Role::Dereference | Role::Index) => {
                let end = self.statement_end(header.end)?;
                let is_fixed = !self.changes_operand(header.start..end, predicate);
                is_fixed.then_some(Stop { line: self.line, condition: Some(condition?) })
            }
            // A loop's last step never reaches its body.
            Some(header) if role == Role::Assignment && self.tokens[header.start - 1].is("for") => {
                None
            }
            Some(header) => self.stop_past(header, predicate, role, condition),
            None if is_settled => Some(Stop { line: self.line, condition: Some(condition?) }),
            None if matches!(role, Role::Dereference | Role::Index | Role::Divisor) => None,
            None => self.stop_after(self.site.start, condition?),
        }
    }

    /// Whether the condition reads memory that an earlier operand vouches for, as in `p && p->x`.
    /// gdb would read it at every visit, and stop with an error.
    fn is_guarded_access(&self, condition: &str) -> bool {
        let reads =
            tokens::split(condition.as_bytes()).iter().any(|it| it.is_any(&["->", "[", "*"]));
        reads && self.tokens[..self.site.start].iter().any(|token| token.is_any(&["&&", "||", "?"]))
    }

    /// Whether the predicate makes `b` true in `a && b`, so that the body runs just when it is met.
    fn ends_conjunction(&self, header: &Range<usize>, predicate: &str, role: Role) -> bool {
        role == Role::Condition
            && self.tokens[self.site.start - 1].is("&&")
            && self.site.end + 1 == header.end
            && decides(predicate, &self.tokens[self.site.clone()]) == Some(true)
    }

    /// The brackets after `if`, `while` or `for`, if the site is between them.
    fn header(&self) -> Option<Range<usize>> {
        let keywords = &self.tokens[..self.site.start];
        let open = 1 + keywords.iter().rposition(|token| token.is_any(&["if", "while", "for"]))?;
        let close = partner(&self.tokens, open)?;
        let ends_do = self.tokens[0].is("}") && self.tokens.get(close + 1)?.is(";");
        (self.site.end <= close && !ends_do).then_some(open..close + 1)
    }

    /// Stops where control goes once the header has been evaluated.
    fn stop_past(
        &self,
        header: Range<usize>,
        predicate: &str,
        role: Role,
        condition: Option<String>,
    ) -> Option<Stop> {
        let written = span::around(&self.tokens, self.site.start, Extent::Condition);
        let is_tested = matches!(role, Role::Condition | Role::Result);
        let enters =
            if is_tested { decides(predicate, &self.tokens[written.clone()]) } else { None };
        let inside = &self.tokens[header.clone()];
        if enters == Some(false) {
            let declares = inside[1].is_word() && inside.get(2).is_some_and(Token::is_word);
            return if declares { None } else { self.stop_after(header.end, condition?) };
        }
        // With no condition to test, arriving in the body must itself show that it held.
        let is_implied = enters.is_some()
            && !inside.iter().any(|token| token.is("||"))
            && relation(&self.tokens[written]) == relation(&tokens::split(predicate.as_bytes()));
        let body = header.end + usize::from(self.tokens.get(header.end)?.is("{"));
        let line = self.line_of(body)?;
        let has_own_line = line > self.line_of(header.end - 1)?;
        (has_own_line && (condition.is_some() || is_implied)).then_some(Stop { line, condition })
    }

    /// Stops on the line after the statement or block that holds token `index`.
    fn stop_after(&self, index: usize, condition: String) -> Option<Stop> {
        let end = self.statement_end(index)?;
        let line = self.line_of(end + 1)?;
        // What else is on this line may crash first, or leave the variables' scope.
        (line > self.line_of(end)?).then_some(Stop { line, condition: Some(condition) })
    }

    fn statement_end(&self, index: usize) -> Option<usize> {
        let length = find_outermost(&self.tokens[index..], |token| token.is_any(&[";", "{"]))?;
        partner(&self.tokens, index + length)
    }

    fn changes_operand(&self, within: Range<usize>, predicate: &str) -> bool {
        let steps = |token: &Token| token.is_any(&["++", "--"]);
        self.tokens[within].windows(2).any(|pair| {
            is_operand(&pair[0], predicate) && (pair[1].assigns() || steps(&pair[1]))
                || steps(&pair[0]) && is_operand(&pair[1], predicate)
        })
    }

    fn line_of(&self, index: usize) -> Option<u32> {
        Some(self.source.line_after(self.line, self.tokens.get(index)?.start))
    }

    /// Whether the line gives an operand its value first, as in `if ((c = next()) == 0)`.
    fn assigns_operand_before_testing(&self, predicate: &str) -> bool {
        self.tokens[..self.site.end].windows(2).enumerate().any(|(index, pair)| {
            let end = span::around(&self.tokens, index + 1, Extent::Expression).end;
            let contains_site = index < self.site.start && self.site.end <= end;
            pair[1].assigns() && is_operand(&pair[0], predicate) && !contains_site
        })
    }

    /// Turns `find(...) == NULL` into `item == 0`, given `item = find(key)`.
    fn stored_result(&self, predicate: &str) -> Option<String> {
        let (callee, comparison) = predicate.split_once("(...)")?;
        let call = self.site.clone().find(|index| self.tokens[*index].is(callee))?;
        let after = self.tokens.get(partner(&self.tokens, call + 1)? + 1)?;
        let equals =
            call.checked_sub(1).filter(|index| *index > 0 && self.tokens[*index].is("="))?;
        let target = span::around(&self.tokens, equals - 1, Extent::Postfix);
        let mut name: String =
            self.tokens[target.clone()].iter().map(|t| String::from_utf8_lossy(t.text)).collect();
        if let [] | [.., Token { text: b"(" | b";" | b"{", .. }] =
            &self.tokens[..target.start.saturating_sub(1)]
            && target.start > 0
            && self.tokens[target.start - 1].is("*")
        {
            name.insert(0, '*');
        }
        for_gdb(&(name + comparison)).filter(|_| after.is_any(&[";", ",", ")"]))
    }
}

fn is_operand(token: &Token, predicate: &str) -> bool {
    let operands = tokens::split(predicate.as_bytes());
    token.is_word() && operands.iter().any(|operand| operand.text == token.text)
}

/// The predicate as gdb reads it, unless evaluating it would call or change something. `errno` is a
/// call in disguise, and a fraction has lost the suffix that says how to round it.
fn for_gdb(predicate: &str) -> Option<String> {
    let tokens = tokens::split(predicate.as_bytes());
    let acts =
        |token: &Token| token.assigns() || token.is_keyword() || token.is_any(&["++", "--", "..."]);
    let calls = |pair: &[Token]| pair[0].is_word() && !pair[0].is("sizeof") && pair[1].is("(");
    let is_fraction = |three: &[Token]| {
        three[0].text[0].is_ascii_digit() && three[1].is(".") && !three[2].is("0")
    };
    if tokens.iter().any(|token| acts(token) || token.is("errno"))
        || tokens.windows(2).any(calls)
        || tokens.windows(3).any(is_fraction)
    {
        return None;
    }
    let mut condition = predicate.to_owned();
    for token in tokens.iter().rev().filter(|token| token.is_any(&["NULL", "false", "true"])) {
        condition.replace_range(token.bytes(), if token.is("true") { "1" } else { "0" });
    }
    Some(condition)
}

/// The relation that an expression states. `x` states `x != 0`, and `!x` states `x == 0`.
fn relation(expression: &[Token]) -> Relation {
    let named =
        |token: &Token| Relation::ALL.into_iter().find(|relation| token.is(relation.symbol()));
    let stated = find_outermost(expression, |token| named(token).is_some());
    let is_negated = expression.first().is_some_and(|token| token.is("!"));
    let implicit = if is_negated { Relation::Equal } else { Relation::NotEqual };
    stated.and_then(|index| named(&expression[index])).unwrap_or(implicit)
}

/// What the written condition comes to when a predicate on the same operands holds.
fn decides(predicate: &str, written: &[Token]) -> Option<bool> {
    let holds = relation(&tokens::split(predicate.as_bytes())).outcomes();
    let passes = relation(written).outcomes();
    match holds.iter().filter(|outcome| passes.contains(outcome)).count() {
        0 => Some(false),
        shared => (shared == holds.len()).then_some(true),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `@` marks the site, on line 1.
    fn stop(code: &str, predicate: &str, role: Role) -> String {
        let column = code.find('@').unwrap() as u32 + 1;
        let source = SourceText::new(code.replace('@', "").into_bytes());
        let code = Code::new(&source, 1, column, Extent::of(role)).unwrap();
        match code.stop(predicate, role) {
            Some(Stop { line, condition: Some(condition) }) => format!("{line} if {condition}"),
            Some(Stop { line, condition: None }) => line.to_string(),
            None => "inexact".into(),
        }
    }

    #[test]
    fn the_stop_is_where_gdb_can_tell_that_the_predicate_holds() {
        use Role::*;
        for (code, predicate, role, expected) in [
            ("if (p @== NULL)\n go();", "p == NULL", Condition, "1 if p == 0"),
            ("p = p->@next;\n", "p == NULL", Dereference, "1 if p == 0"),
            ("for (i = 0; i @<= n; i++) {\n /* x */\n f();\n}", "i == n", Condition, "3 if i == n"),
            ("while (i @< n) {\n i++;\n}\nf();", "i == n", Condition, "4 if i == n"),
            ("for (int i = 0; i @< n; i++)\n f();\ng();", "i >= n", Condition, "inexact"),
            ("for (i = 0; i @<= n; i++) f(i);\ng();", "i == n", Condition, "inexact"),
            ("for (i = 0; i < d->@n; i++)\n f();\n", "d == NULL", Dereference, "1 if d == 0"),
            ("while (p->@key)\n p = p->next;\n", "p == NULL", Dereference, "inexact"),
            ("} while (i @< n);\nf();", "i == n", Condition, "1 if i == n"),
            ("len @= a +\n b;\n\nf();", "len >= 257", Assignment, "4 if len >= 257"),
            ("struct e *it = @find(k);\nf();", "find(...) == NULL", Result, "2 if it == 0"),
            ("*out = @find(k);\nf();", "find(...) == NULL", Result, "2 if *out == 0"),
            ("s->n = @read(k) + 1;\nf();", "read(...) < 0", Result, "inexact"),
            ("if ((c = get(f)) @== 10)\n f();", "c == 10", Condition, "2 if c == 10"),
            ("if (get(f) @< 0) {\n f();\n}", "get(...) < 0", Condition, "2"),
            ("if (!@get(f))\n f();\ng();", "get(...) != 0", Condition, "inexact"),
            ("if (a || get(f) @< 0)\n f();", "get(...) < 0", Condition, "inexact"),
            ("if (errno @== ENOENT)\n f();", "errno == 2", Condition, "2"),
            ("if (x @== 0.1f)\n f();", "x == 0.1", Condition, "2"),
            ("if (p && p->n @> 3)\n f();", "p->n > 3", Condition, "2"),
            ("if (m == 1 && @leap)\n f();", "leap != 0", Condition, "2 if leap != 0"),
            ("if (!p || p->n @> 3)\n f();", "p->n > 3", Condition, "inexact"),
            ("q = pick(k); @*q = 1;\nf();", "q == NULL", Dereference, "inexact"),
            ("for (n = 0; n < k; n@++)\n f();", "n >= 20", Assignment, "inexact"),
            ("n @= k; f(n);\ng();", "n >= 3", Assignment, "inexact"),
        ] {
            assert_eq!(stop(code, predicate, role), expected, "{code}");
        }
    }
}
