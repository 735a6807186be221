//! What a function offers to a fix of one of its statements: variables, checks and ways out.
//!
//! Real fixes mostly use what is written near by. There are no types here, so much of it is wrong,
//! which the compiler will say.

use std::ops::Range;

use itertools::Itertools;

use crate::attempt::request::assigns;
use crate::attempt::statements::{Kind, Statement};
use crate::attempt::tokens::{Token, closing, has_any, is_release, shown};

/// How many statements on either side are looked at.
const REACH: usize = 120;
const KEYWORDS: [&str; 32] = [
    "if", "else", "while", "for", "switch", "return", "goto", "break", "continue", "sizeof",
    "void", "char", "short", "int", "long", "float", "double", "signed", "unsigned", "const",
    "static", "struct", "union", "enum", "bool", "true", "false", "nullptr", "new", "delete",
    "this", "auto",
];
/// What the name of a function that does not return has in it. To end early cures anything.
const ENDINGS: [&str; 4] = ["exit", "abort", "longjmp", "die"];
/// What the name of a limit has in it.
const LIMITS: [&str; 8] = ["end", "len", "size", "count", "max", "limit", "num", "cap"];

/// One statement among those of its function.
pub struct Scene<'a> {
    pub tokens: &'a [Token<'a>],
    pub statements: &'a [Statement],
    pub at: usize,
}

/// An `if` whose body leaves.
pub struct Check {
    pub condition: Range<usize>,
    pub exit: String,
}

/// A statement that can be added or left out.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Deed {
    pub code: String,
    /// A test, in C, that fails if it would do nothing. Such a run is no witness.
    pub matters: String,
}

impl Deed {
    pub fn plain(code: String) -> Self {
        Self { code, matters: "1".into() }
    }
}

impl<'a> Scene<'a> {
    pub fn statement(&self) -> &'a Statement {
        &self.statements[self.at]
    }

    pub fn text(&self, span: &Range<usize>) -> String {
        shown(&self.tokens[span.clone()])
    }

    /// The text of `span`, with `new` for a part of it.
    pub fn replaced(&self, span: &Range<usize>, part: &Range<usize>, new: &str) -> String {
        let gap = |next: usize| {
            let is_inside = span.start < next && next < span.end;
            if is_inside && self.tokens[next - 1].end() < self.tokens[next].start {
                " "
            } else {
                ""
            }
        };
        let [left, right] = [span.start..part.start, part.end..span.end].map(|it| self.text(&it));
        [&left, gap(part.start), new, gap(part.end), &right].concat()
    }

    /// The other statements, nearest first, each with its index.
    fn around(&self) -> impl Iterator<Item = (usize, &'a Statement)> {
        let (at, statements) = (self.at, self.statements);
        let indices = (1..=REACH).flat_map(move |far| [at.checked_sub(far), Some(at + far)]);
        indices.flatten().filter_map(|index| Some((index, statements.get(index)?)))
    }

    /// The variables and their members, such as `a->b.c`, that some tokens name.
    pub fn paths(&self, span: &Range<usize>) -> Vec<Range<usize>> {
        let is = |index: usize, texts: &[&str]| {
            self.tokens.get(index).is_some_and(|it| it.is_any(texts))
        };
        let path = |start: usize| {
            let is_named = start > 0 && is(start - 1, &[".", "->", "::", "goto", "struct"]);
            let is_type = self.tokens.get(start + 1).is_some_and(Token::is_word)
                || is(start + 1, &["*"]) && is(start + 2, &[")", "*"]);
            if is_named || is_type || !may_be_variable(&self.tokens[start]) {
                return None;
            }
            let mut end = start + 1;
            while is(end, &[".", "->"]) && end + 1 < span.end {
                end += 2;
            }
            let end = if is(end, &["(", "::"]) { end.saturating_sub(2) } else { end };
            (start < end).then_some(start..end)
        };
        span.clone().filter_map(path).collect()
    }

    /// Those of the statement, then those of others, nearest first, and the parameters.
    fn all_paths(&self) -> impl Iterator<Item = Range<usize>> {
        let others = self.around().map(|(_, it)| it.tokens.clone());
        let spans = [self.statement().tokens.clone()].into_iter().chain(others);
        let parameters = 0..self.statements[0].tokens.start;
        spans.chain([parameters]).flat_map(|span| self.paths(&span))
    }

    pub fn variables(&self) -> impl Iterator<Item = String> {
        self.all_paths().map(|path| self.text(&path)).unique()
    }

    /// Variables that are compared as limits, or are named like them.
    pub fn limits(&self) -> impl Iterator<Item = String> {
        let is_limit = |path: &Range<usize>| {
            has_any(&self.tokens[path.end - 1], &LIMITS)
                || path.start > 0 && self.tokens[path.start - 1].is_any(&["<", ">="])
        };
        self.all_paths().filter(is_limit).map(|path| self.text(&path)).unique()
    }

    pub fn checks(&self) -> impl Iterator<Item = Check> {
        self.around().filter_map(|(index, _)| self.check(index))
    }

    fn check(&self, index: usize) -> Option<Check> {
        let statement = &self.statements[index];
        let Kind::Head(condition) = &statement.kind else { return None };
        let next = self.statements.get(index + 1).filter(|it| it.kind == Kind::Jump)?;
        let is_its_body = next.tokens.start <= statement.tokens.end + 1;
        (self.tokens[statement.tokens.start].is("if") && is_its_body)
            .then(|| Check { condition: condition.clone(), exit: self.text(&next.tokens) })
    }

    /// The ways to leave early: those of checks, then the function's others, then the plainest.
    pub fn exits(&self) -> impl Iterator<Item = String> {
        let jumps = self.around().filter(|(_, it)| it.kind == Kind::Jump);
        let checks = self.check(self.at).into_iter().chain(self.checks());
        let own = checks.map(|it| it.exit).chain(jumps.map(|(_, it)| self.text(&it.tokens)));
        let own = own.filter(|exit| exit.starts_with("return") || exit.starts_with("goto"));
        own.chain(["return;", "return 0;"].map(String::from)).unique()
    }

    /// Statements that do one thing: releases, then constants that are stored, then other calls.
    pub fn deeds(&self) -> [Vec<Deed>; 3] {
        let mut deeds: [Vec<Deed>; 3] = Default::default();
        for (_, statement) in self.around().filter(|(_, it)| it.kind == Kind::Expression) {
            let kind = match self.callee(statement) {
                Some(callee) if is_release(callee) => 0,
                Some(callee) if !has_any(callee, &ENDINGS) => 2,
                Some(_) => continue,
                None if self.stored_constant(statement).is_some() => 1,
                None => continue,
            };
            deeds[kind].push(self.deed(statement));
        }
        deeds.map(|deeds| deeds.into_iter().unique().collect())
    }

    pub fn deed(&self, statement: &Statement) -> Deed {
        let (code, Range { start, end }) = (self.text(&statement.tokens), &statement.tokens);
        match self.stored_constant(statement).filter(|_| statement.kind == Kind::Expression) {
            Some(_) => {
                Deed { code, ..self.store(&(*start..end - 3), &self.text(&(end - 2..end - 1))) }
            }
            None => Deed::plain(code),
        }
    }

    pub fn store(&self, target: &Range<usize>, constant: &str) -> Deed {
        let place = self.text(target);
        let mut deed = Deed::plain(format!("{place} = {constant};"));
        if self.is_plain_place(target) {
            deed.matters = format!("__culprit_try_differs({place}, {constant})");
        }
        deed
    }

    /// Whether it can be read once more, with no effect.
    pub fn is_plain_place(&self, span: &Range<usize>) -> bool {
        self.changes_nothing(span)
            && self.calls_nothing(span)
            && !self.tokens[span.clone()].iter().any(|it| it.is(","))
    }

    /// What a statement with one assignment assigns to, or declares.
    pub fn target(&self, statement: &Statement) -> Option<String> {
        let equals = statement.tokens.clone().filter(|&it| self.tokens[it].is("="));
        let equals = equals.exactly_one().ok()?;
        let before = &self.tokens[statement.tokens.start..equals];
        let count = |marks: &[&str]| before.iter().filter(|it| it.is_any(marks)).count();
        if count(&["(", "[", "{"]) != count(&[")", "]", "}"]) {
            return None;
        }
        let span = match statement.kind {
            Kind::Declaration => {
                equals.checked_sub(1).filter(|&it| self.tokens[it].is_word())?..equals
            }
            Kind::Expression => statement.tokens.start..equals,
            _ => return None,
        };
        self.is_plain_place(&span).then(|| self.text(&span))
    }

    /// Whether a statement ends by storing what a call returns.
    pub fn stores_result(&self, statement: &Statement) -> bool {
        let Range { start, end } = statement.tokens;
        let is_last_call = |at: usize| {
            self.tokens[at].is_word()
                && closing(self.tokens, at + 1).is_some_and(|it| it + 2 == end)
        };
        (start..end).skip_while(|&at| !self.tokens[at].is("=")).any(is_last_call)
    }

    /// What has been given a call's result before this statement, the latest first.
    pub fn assigned(&self) -> impl Iterator<Item = String> {
        let earlier = self.statements[..self.at].iter().rev().take(REACH);
        earlier.filter(|it| self.stores_result(it)).filter_map(|it| self.target(it)).unique()
    }

    /// The functions that this one releases with, and then `free`.
    pub fn releasers(&self) -> impl Iterator<Item = String> {
        let callees = self.around().filter_map(|(_, it)| self.callee(it));
        let names =
            callees.filter(|it| is_release(it)).map(|it| String::from_utf8_lossy(it.text).into());
        names.take(1).chain(["free".into()]).unique()
    }

    /// What the function stores when it clears something.
    pub fn blanks(&self) -> impl Iterator<Item = String> {
        let named = self.around().filter_map(|(_, it)| self.stored_constant(it));
        let named =
            named.filter(|it| it.is_word()).map(|it| String::from_utf8_lossy(it.text).into());
        named.take(2).chain(["0".into()]).unique()
    }

    fn stored_constant(&self, statement: &Statement) -> Option<&'a Token<'a>> {
        let [.., equals, value, _] = &self.tokens[statement.tokens.clone()] else { return None };
        (equals.is("=") && !may_be_variable(value)).then_some(value)
    }

    /// If the statement is a call and nothing else.
    pub fn callee(&self, statement: &Statement) -> Option<&'a Token<'a>> {
        let Range { start, end } = statement.tokens;
        let is_call = closing(self.tokens, start + 1).is_some_and(|close| close + 2 == end);
        (statement.kind == Kind::Expression && is_call).then(|| &self.tokens[start])
    }

    /// The variable that the statement before has just set.
    pub fn just_set(&self) -> Option<String> {
        let earlier = self.statements[..self.at].iter().rev().take(2);
        earlier.filter(|it| !matches!(it.kind, Kind::Head(_))).find_map(|statement| {
            let equals = statement.tokens.clone().find(|&it| self.tokens[it].is("="))?;
            let path = self.paths(&statement.tokens).into_iter().find(|it| it.end == equals)?;
            Some(self.text(&path))
        })
    }

    pub fn changes_nothing(&self, span: &Range<usize>) -> bool {
        !self.tokens[span.clone()].iter().any(|it| assigns(it) || it.is_any(&["++", "--"]))
    }

    pub fn calls_nothing(&self, span: &Range<usize>) -> bool {
        !self.tokens[span.clone()].windows(2).any(|pair| pair[0].is_word() && pair[1].is("("))
    }
}

/// Macros and types mostly start with a capital, as only the shortest variables do.
fn may_be_variable(token: &Token) -> bool {
    let is_capitalised = token.text[0].is_ascii_uppercase() && token.text.len() > 2;
    token.is_word() && !token.is_any(&KEYWORDS) && !is_capitalised && !token.text.ends_with(b"_t")
}
