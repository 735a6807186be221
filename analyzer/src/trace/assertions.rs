//! The calls by which a test's assertions give their verdicts.

use std::cell::OnceCell;
use std::fs;
use std::path::Path;

use rustc_hash::FxHashMap;

use crate::program::test_code::{Assertion, assertion};

/// An assertion is taken to end within so many lines.
const MAX_LINES: usize = 20;

/// Points and lines are numbered as in [`super::code::Code`].
#[derive(Default)]
pub struct Assertions {
    by_point: FxHashMap<u32, Assertion>,
    lines: FxHashMap<u32, OnceCell<Option<Vec<Mention>>>>,
}

/// A name in an assertion's arguments.
#[derive(Debug, PartialEq, Eq)]
pub struct Mention {
    pub name: String,
    /// Whether the framework is given it or a part of it, and not what a call makes of it.
    pub is_direct: bool,
}

impl Assertions {
    pub fn note_call(&mut self, point: u32, line: u32, callee: &str) {
        if let Some(kind) = assertion(callee).filter(|_| line != 0) {
            self.by_point.insert(point, kind);
            self.lines.entry(line).or_default();
        }
    }

    pub fn at(&self, point: u32) -> Option<Assertion> {
        self.by_point.get(&point).copied()
    }

    #[inline]
    pub fn is_on(&self, line: u32) -> bool {
        !self.lines.is_empty() && self.lines.contains_key(&line)
    }

    /// Those of the assertion on `line`, which has this `number` in its `file`. `None` if the source
    /// is gone.
    pub fn mentions(&self, line: u32, file: &Path, number: u32) -> Option<&[Mention]> {
        let read = || {
            let source = fs::read(file).ok()?;
            let source = String::from_utf8_lossy(&source);
            let lines = source.lines().skip(number as usize - 1).take(MAX_LINES);
            Some(mentions(&lines.collect::<Vec<_>>().join(" ")))
        };
        self.lines.get(&line)?.get_or_init(read).as_deref()
    }
}

fn mentions(mut rest: &str) -> Vec<Mention> {
    let is_in_name = |it: char| it.is_alphanumeric() || it == '_';
    let (mut found, mut depth) = (Vec::new(), 0);
    while let Some(first) = rest.chars().next() {
        let mut length = first.len_utf8();
        match first {
            '(' => depth += 1,
            ')' => depth -= 1,
            ';' | '{' if depth == 0 && !found.is_empty() => break,
            '"' => length = literal_length(rest),
            '\'' if rest.starts_with(r"'\") => length = literal_length(rest),
            '\'' if rest.as_bytes().get(2) == Some(&b'\'') => length = 3,
            _ if is_in_name(first) => {
                length = rest.find(|it| !is_in_name(it)).unwrap_or(rest.len());
                let after = rest.trim_start_matches(|it| is_in_name(it) || ".->".contains(it));
                let is_direct = depth == 1 && !after.starts_with('(');
                found.extend(
                    (depth > 0).then(|| Mention { name: rest[..length].into(), is_direct }),
                );
            }
            _ => {}
        }
        rest = &rest[length..];
    }
    found
}

/// `text` starts with the opening quote.
fn literal_length(text: &str) -> usize {
    let (bytes, mut at) = (text.as_bytes(), 1);
    while at < bytes.len() && bytes[at] != bytes[0] {
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    bytes.len().min(at + 1)
}

#[cfg(test)]
mod tests {
    use super::mentions;

    #[test]
    fn an_assertion_is_given_only_what_no_call_takes() {
        let found = mentions(r#"CHECK(pop(&q) + s.top() == r.size + ')' + "é\"; x"[i]); next(n);"#);
        let names = |is_direct| {
            found
                .iter()
                .filter(|it| it.is_direct == is_direct)
                .map(|it| &*it.name)
                .collect::<Vec<_>>()
        };
        assert_eq!(names(true), ["r", "size", "i"]);
        assert_eq!(names(false), ["pop", "q", "s", "top"]);
    }
}
