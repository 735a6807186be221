//! Turns a request into an edit of a source file. No edit moves a line.

use std::ops::{Range, RangeInclusive};

use super::request::{Request, Side, assigns};
use super::statements::{Kind, Statement, statements};
use super::tokens::{Token, closing, is_release, joined, occurrences, shown, tokens};

const VISIT: &[u8] = b"__culprit_try_visit()";
const ALTER: &[u8] = b"__culprit_try_alter()";
const NOT_CALLEES: [&str; 6] = ["if", "while", "for", "switch", "return", "sizeof"];

pub struct Patch {
    /// The whole file.
    pub text: Vec<u8>,
    pub lines: RangeInclusive<u32>,
    /// The code as it is, and as a programmer would write the change.
    pub before: String,
    pub after: String,
    pub reach: Reach,
}

/// How a change is applied, and so what tells that it altered a run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// By the switch, and whenever the changed code runs, it does something else.
    Diverts,
    /// By the switch, and the changed code may compute just what the old code did.
    Recomputes,
    /// It is compiled in.
    Always,
}

/// A line of a file, with what is needed to edit it.
pub struct Line<'a> {
    text: &'a [u8],
    number: u32,
    /// Without preprocessor lines, unless this is one.
    tokens: Vec<Token<'a>>,
    /// The tokens that are on the line.
    own: Range<usize>,
    /// Those with code that runs: the ones that start on the line, then any that runs into it.
    statements: Vec<Statement>,
}

/// Why the line does not offer a change, as a predicate: "has no condition".
type Edit = Result<Patch, String>;

impl<'a> Line<'a> {
    /// `has_code` is whether the program has code of any of these lines.
    pub fn new(
        text: &'a [u8],
        number: u32,
        has_code: impl Fn(RangeInclusive<u32>) -> bool,
    ) -> Self {
        let mut tokens = tokens(text);
        tokens.retain(|token| !token.is_directive || token.line == number);
        let own = tokens.partition_point(|it| it.line < number)
            ..tokens.partition_point(|it| it.line <= number);
        let is_directive = tokens[own.clone()].iter().any(|token| token.is_directive);
        let mut statements = if is_directive { Vec::new() } else { statements(&tokens) };
        statements.retain(|Statement { tokens: span, .. }| {
            let lines = tokens[span.start].line..=tokens[span.end - 1].line;
            span.start < own.end && own.start < span.end && has_code(lines)
        });
        statements.sort_by_key(|statement| statement.tokens.start < own.start);
        Self { text, number, tokens, own, statements }
    }

    pub fn apply(&self, request: &Request) -> Edit {
        match request {
            Request::Truth(wanted) => self.decide(*wanted),
            Request::Skip { guard, callee: None } => self.skip(self.statement()?, guard),
            Request::Skip { guard, callee: Some(callee) } => self.skip_call(callee, guard),
            Request::Add { guard, statement, side } => self.add(guard, statement, *side),
            Request::Replace { old, new } => self.replace(old, new),
            Request::Widen(name) => self.widen(name.as_ref()),
        }
    }

    /// The changes that suit the line, as a list in words.
    pub fn offers(&self) -> String {
        let mut offers = Vec::new();
        if let Some(condition) = self.condition() {
            offers.push(format!(
                "`true`, `false` or `invert` for `{}`",
                shown(&self.tokens[condition])
            ));
        }
        if let Ok(statement) = self.statement() {
            offers.extend((statement.kind != Kind::Declaration).then(|| "`skip`".into()));
            offers.extend(
                self.calls().map(|call| format!("`skip {}`", shown(&self.tokens[call..=call]))),
            );
            offers.push(
                "a statement or a guard to add, such as `n = 0` or `if (p == NULL) return`".into(),
            );
        }
        if let Some(name) = self.own.clone().find(|&index| self.number_type(index).is_some()) {
            offers.push(format!("`widen {}`", shown(&self.tokens[name..=name])));
        }
        if self.own.is_empty() {
            return "nothing, being blank or a comment".into();
        }
        offers.push(format!(
            "`OLD => NEW` for any part of `{}`",
            shown(&self.tokens[self.own.clone()])
        ));
        offers.join(", ")
    }

    fn statement(&self) -> Result<&Statement, String> {
        self.statements.first().ok_or_else(|| "has no statement that the program runs".into())
    }

    fn condition(&self) -> Option<Range<usize>> {
        self.statements.iter().find_map(|statement| match &statement.kind {
            Kind::Head(tested) if !self.tokens[statement.tokens.start].is("switch") => {
                Some(tested.clone()).filter(|tested| !tested.is_empty())
            }
            _ => None,
        })
    }

    /// The names that the line calls.
    fn calls(&self) -> impl Iterator<Item = usize> {
        self.own.clone().filter(|&index| {
            let name = &self.tokens[index];
            name.is_word()
                && !name.is_any(&NOT_CALLEES)
                && closing(&self.tokens, index + 1).is_some()
        })
    }

    fn decide(&self, wanted: Option<bool>) -> Edit {
        let condition = self.condition().ok_or("has no `if` or loop with a condition")?;
        let old = self.source(&condition);
        let code = wanted.map_or(2, u8::from) + b'0';
        let live = [b"__culprit_try_truth(!!(", old, b"), ", &[code], b")"].concat();
        let plain = if wanted.is_some() { vec![code] } else { [b"!(", old, b")"].concat() };
        Ok(self.patch(condition, &live, &plain, Reach::Diverts))
    }

    fn skip(&self, statement: &Statement, guard: &[Token]) -> Edit {
        if statement.kind == Kind::Declaration {
            return Err("is a declaration, which cannot be left out".into());
        }
        let old = self.source(&statement.tokens);
        let live = [b"if (", &*applies(guard), b") {} else ", old].concat();
        let plain = [b"if (", &*negated(guard), b") ", old].concat();
        Ok(self.patch(statement.tokens.clone(), &live, &plain, Reach::Diverts))
    }

    fn skip_call(&self, callee: &Token, guard: &[Token]) -> Edit {
        let is_meant = |&index: &usize| {
            callee.is("call") || callee.is("release") && is_release(&self.tokens[index])
        };
        let named = self.calls().find(|&index| self.tokens[index].text == callee.text);
        let missing = || format!("has no call of `{}`", String::from_utf8_lossy(callee.text));
        let name = named.or_else(|| self.calls().find(is_meant)).ok_or_else(missing)?;
        let end = closing(&self.tokens, name + 1).ok_or_else(missing)? + 1;
        let mut start = name;
        while start >= 2
            && self.tokens[start - 1].is_any(&[".", "->", "::"])
            && self.tokens[start - 2].is_word()
        {
            start -= 2;
        }
        let statement = self.statements.iter().find(|it| it.tokens.contains(&name));
        let statement = statement.ok_or("has no statement that the program runs")?;
        if statement.tokens == (start..end + 1) {
            return self.skip(statement, guard);
        }
        let old = self.source(&(start..end));
        let live = [b"(", &*applies(guard), b" ? 0 : ", old, b")"].concat();
        let plain = match guard {
            [] => b"0".to_vec(),
            _ => [b"(", &*joined(guard), b" ? 0 : ", old, b")"].concat(),
        };
        Ok(self.patch(start..end, &live, &plain, Reach::Diverts))
    }

    fn add(&self, guard: &[Token], added: &[Token], side: Option<Side>) -> Edit {
        let assignment = self.assignment_to(added);
        let side = side.unwrap_or(if assignment.is_some() { Side::After } else { Side::Before });
        let statement =
            assignment.filter(|_| side == Side::After).map_or_else(|| self.statement(), Ok)?;
        let (old, code) = (self.source(&statement.tokens), joined(added));
        let new = [b"if (", &*applies(guard), b") { ", &code, b"; }"].concat();
        let plain = match guard {
            [] => [&*code, b";"].concat(),
            _ => [b"if (", &*joined(guard), b") ", &code, b";"].concat(),
        };
        let (live, plain) = match (side, &statement.kind) {
            (Side::After, Kind::Head(_) | Kind::Jump) => {
                return Err("starts with no statement that another could follow".into());
            }
            (Side::After, _) => ([old, b" ", &new].concat(), [old, b" ", &plain].concat()),
            // Where a body ends is not known, so no brace can be put there.
            (Side::Before, Kind::Head(_)) if statement.is_body => {
                let live = [b"if (({ ", &*new, b" 0; })) {} else ", old].concat();
                (live, [b"{ ", &*plain, b" ", old, b" ... }"].concat())
            }
            (Side::Before, _) => ([&*new, b" ", old].concat(), [&*plain, b" ", old].concat()),
        };
        let needs_braces = statement.is_body && !matches!(statement.kind, Kind::Head(_));
        let [live, plain] =
            [live, plain].map(|it| if needs_braces { [b"{ ", &*it, b" }"].concat() } else { it });
        let jumps = added[0].is_any(&["return", "break", "continue", "goto"]);
        let reach = if jumps { Reach::Diverts } else { Reach::Recomputes };
        Ok(self.patch(statement.tokens.clone(), &live, &plain, reach))
    }

    /// The line's statement that sets what `added` sets, and so would undo it or lack it.
    fn assignment_to(&self, added: &[Token]) -> Option<&Statement> {
        let is_step = |token: &Token| token.is_any(&["++", "--"]);
        let target = match added.iter().position(|token| assigns(token) || is_step(token))? {
            0 => &added[1..],
            operator => &added[..operator],
        };
        self.statements.iter().find(|statement| {
            let is_set = |&start: &usize| match statement.kind {
                Kind::Declaration => self.is_declared(start),
                Kind::Expression => {
                    let is_member = start > 0 && self.tokens[start - 1].is_any(&[".", "->"]);
                    let next = self.tokens.get(start + target.len());
                    !is_member && next.is_some_and(|it| assigns(it) || is_step(it))
                }
                _ => false,
            };
            occurrences(&self.tokens, statement.tokens.clone(), target).iter().any(is_set)
        })
    }

    /// Whether a name in a declaration is one that it declares, and no part of a value.
    fn is_declared(&self, name: usize) -> bool {
        let mut earlier =
            self.tokens[..name].iter().rev().take_while(|it| !it.is_any(&[",", ";", "{", "}"]));
        earlier.all(|token| token.is_word() || token.is("*"))
            && self.tokens.get(name + 1).is_some_and(|next| next.is_any(&["=", ",", ";"]))
    }

    fn replace(&self, old: &[Token], new: &[Token]) -> Edit {
        let start = match occurrences(&self.tokens, self.own.clone(), old)[..] {
            [start] => start,
            [] => return Err(format!("has no `{}`", shown(old))),
            _ => {
                return Err(format!(
                    "has `{}` more than once, so give more of the text",
                    shown(old)
                ));
            }
        };
        let (span, new) = (start..start + old.len(), joined(new));
        let holds = |it: &Range<usize>| it.start <= span.start && span.end <= it.end;
        let statement = self.statements.iter().find(|statement| holds(&statement.tokens));
        let choice = statement.and_then(|it| Some((it, self.switchable(it, span.start)?)));
        let Some((statement, whole)) = choice.filter(|(_, whole)| holds(whole)) else {
            return Ok(self.patch(span, &[b" ", &*new, b" "].concat(), &new, Reach::Always));
        };
        let [left, right] =
            [whole.start..span.start, span.end..whole.end].map(|it| joined(&self.tokens[it]));
        let (changed, kept) = ([&*left, &new, &right].join(&b' '), self.source(&whole));
        let live = if whole == statement.tokens {
            [b"{ if (", &*applies(&[]), b") { ", &changed, b" } else { ", kept, b" } }"].concat()
        } else {
            [b"(", &*applies(&[]), b" ? (", &changed, b") : (", kept, b"))"].concat()
        };
        let Patch { before, after, .. } = self.patch(span, &new, &new, Reach::Always);
        Ok(Patch { before, after, ..self.patch(whole, &live, &[], Reach::Recomputes) })
    }

    /// The part of a statement around a token that can be chosen between as the program runs.
    fn switchable(&self, statement: &Statement, token: usize) -> Option<Range<usize>> {
        let Range { start, end } = statement.tokens;
        match &statement.kind {
            Kind::Expression | Kind::Jump => Some(start..end),
            Kind::Head(tested) if tested.contains(&token) => Some(tested.clone()),
            Kind::Head(tested) if token > tested.end => Some(tested.end + 1..end - 1),
            Kind::Head(_) | Kind::Declaration => {
                let (mut depth, mut value) = (0, None);
                let first = if statement.kind == Kind::Declaration { start } else { start + 2 };
                for (index, it) in self.tokens.iter().enumerate().take(end).skip(first) {
                    depth += i32::from(it.is_any(&["(", "[", "{"]))
                        - i32::from(it.is_any(&[")", "]", "}"]));
                    match value {
                        // Neither a static variable nor an array takes a value that is computed.
                        _ if it.is("static") => return None,
                        None if depth == 0 && it.is("=") && !self.tokens[index - 1].is("]") => {
                            value = Some(index + 1)
                        }
                        Some(from) if depth == 0 && it.is_any(&[",", ";"]) && index > token => {
                            return Some(from..index).filter(|_| !self.tokens[from].is("{"));
                        }
                        Some(_) if depth == 0 && it.is(",") => value = None,
                        _ => {}
                    }
                }
                None
            }
        }
    }

    fn widen(&self, name: Option<&Token>) -> Edit {
        let declared = |index: usize| Some((index, self.number_type(index)?));
        let found = match name {
            None => self.own.clone().find_map(declared),
            Some(name) => {
                let latest =
                    (0..self.own.end).rev().filter(|&it| self.tokens[it].text == name.text);
                latest.filter(|&index| self.is_declarator(index)).map(declared).next().flatten()
            }
        };
        let (name, span) =
            found.ok_or("declares or uses no such variable of a plain number type")?;
        let has =
            |words: &[&str]| self.tokens[span.clone()].iter().any(|token| token.is_any(words));
        let is_unsigned =
            self.tokens[span.clone()].iter().any(|token| token.text.starts_with(b"u"));
        let wider: &[u8] = match is_unsigned || has(&["size_t"]) {
            _ if has(&["float"]) => b"double",
            _ if has(&["double"]) && !has(&["long"]) => b"long double",
            _ if has(&["long", "size_t", "ssize_t", "int64_t", "uint64_t"]) => {
                return Err("has a variable that is as wide as any".into());
            }
            true => b"unsigned long long",
            false => b"long long",
        };
        let mut depth = 0;
        let mut scope = self.tokens[name..].windows(2).take_while(|pair| {
            depth += i32::from(pair[0].is("{")) - i32::from(pair[0].is("}"));
            depth >= 0
        });
        if scope.any(|pair| pair[0].is("&") && pair[1].text == self.tokens[name].text) {
            return Err(
                "has a variable whose address may be taken, so that its type must stay".into()
            );
        }
        Ok(self.patch(span, wider, wider, Reach::Always))
    }

    /// Whether a type, and perhaps stars, come just before a name, or before the list that it is in.
    fn is_declarator(&self, name: usize) -> bool {
        let last = self.tokens[..name]
            .last()
            .filter(|it| !it.is_any(&["return", "else", "case", "do", "goto"]));
        last.is_some_and(Token::is_word) || self.number_type(name).is_some()
    }

    /// The words of the number type with which a name is declared here.
    fn number_type(&self, name: usize) -> Option<Range<usize>> {
        let is_type = |token: &Token| {
            let is_sized = [&b"int"[..], b"uint"].iter().any(|it| token.text.starts_with(it))
                && token.text.ends_with(b"_t");
            is_sized
                || token.is_any(&[
                    "char", "short", "int", "long", "signed", "unsigned", "float", "double",
                    "size_t", "ssize_t",
                ])
        };
        let is_variable = self.tokens[name].is_word()
            && !is_type(&self.tokens[name])
            && self.tokens.get(name + 1)?.is_any(&["=", ",", ";", ")"]);
        let mut end = name;
        if self.tokens[..name].last()?.is(",") {
            let mut list = self.tokens[..name]
                .iter()
                .rev()
                .take_while(|it| !it.is_any(&[";", "(", "{", "*", "["]));
            end -= list.position(is_type)?;
        }
        let start =
            end - self.tokens[..end].iter().rev().take_while(|token| is_type(token)).count();
        (is_variable && start < end).then_some(start..end)
    }

    fn bytes(&self, span: &Range<usize>) -> Range<usize> {
        self.tokens[span.start].start..self.tokens[span.end - 1].end()
    }

    fn source(&self, span: &Range<usize>) -> &'a [u8] {
        &self.text[self.bytes(span)]
    }

    /// Puts `live` in place of some tokens. `plain` is what is shown there.
    fn patch(&self, span: Range<usize>, live: &[u8], plain: &[u8], reach: Reach) -> Patch {
        let Range { start, end } = self.bytes(&span);
        let (head, tail) = (&self.text[..start], &self.text[end..]);
        let breaks = |text: &[u8]| memchr::memchr_iter(b'\n', text).count();
        let padding = b"\n".repeat(breaks(&self.text[start..end]).saturating_sub(breaks(live)));
        let left = &head[memchr::memrchr(b'\n', head).map_or(0, |at| at + 1)..];
        let right = &tail[..memchr::memchr(b'\n', tail).unwrap_or(tail.len())];
        let show = |middle: &[u8]| shown(&tokens(&[left, middle, right].concat()));
        let lines = self.tokens[span.start].line..=self.tokens[span.end - 1].line;
        Patch {
            text: [head, live, &padding, tail].concat(),
            lines: if reach == Reach::Always { self.number..=self.number } else { lines },
            before: show(&self.text[start..end]),
            after: show(plain),
            reach,
        }
    }
}

/// A condition that counts a visit, and holds if the change applies at it.
fn applies(guard: &[Token]) -> Vec<u8> {
    match guard {
        [] => [VISIT, b" && ", ALTER].concat(),
        _ => [VISIT, b" && (", &joined(guard), b") && ", ALTER].concat(),
    }
}

fn negated(guard: &[Token]) -> Vec<u8> {
    if guard.is_empty() { b"0".into() } else { [b"!(", &*joined(guard), b")"].concat() }
}
