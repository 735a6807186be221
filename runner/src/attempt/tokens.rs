//! C text as tokens, without preprocessing.

use std::ops::Range;

/// Longest first.
const OPERATORS: [&str; 24] = [
    "<<=", ">>=", "...", "->", "++", "--", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "+=",
    "-=", "*=", "/=", "%=", "&=", "|=", "^=", "::", "=>",
];

/// What the name of a function that releases something has in it.
const RELEASES: [&str; 7] = ["free", "release", "close", "destroy", "delete", "unref", "decref"];

#[derive(Clone, Debug)]
pub struct Token<'a> {
    pub text: &'a [u8],
    pub start: usize,
    /// From 1.
    pub line: u32,
    /// Whether it is on a preprocessor line.
    pub is_directive: bool,
}

impl Token<'_> {
    pub fn is(&self, text: &str) -> bool {
        self.text == text.as_bytes()
    }

    pub fn is_any(&self, texts: &[&str]) -> bool {
        texts.iter().any(|text| self.is(text))
    }

    pub fn is_word(&self) -> bool {
        is_letter(self.text[0]) && !self.text[0].is_ascii_digit()
    }

    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }
}

pub fn is_release(callee: &Token) -> bool {
    has_any(callee, &RELEASES)
}

/// Whether a name has any of these in it, in either case.
pub fn has_any(name: &Token, parts: &[&str]) -> bool {
    let name = String::from_utf8_lossy(name.text).to_lowercase();
    parts.iter().any(|part| name.contains(part))
}

fn is_letter(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$' || !byte.is_ascii()
}

pub fn tokens(text: &[u8]) -> Vec<Token<'_>> {
    let mut start = if text.starts_with(b"\xef\xbb\xbf") { 3 } else { 0 };
    let (mut tokens, mut line, mut is_directive) = (Vec::new(), 1, false);
    while start < text.len() {
        let rest = &text[start..];
        let (length, is_token) = next(rest);
        is_directive = is_directive && rest[0] != b'\n' || rest[0] == b'#';
        if is_token {
            tokens.push(Token { text: &rest[..length], start, line, is_directive });
        }
        line += memchr::memchr_iter(b'\n', &rest[..length]).count() as u32;
        start += length;
    }
    tokens
}

/// The length of what `text` starts with, and whether that is a token.
fn next(text: &[u8]) -> (usize, bool) {
    let until =
        |end: &dyn Fn(usize) -> bool| (1..text.len()).find(|&at| end(at)).unwrap_or(text.len());
    match text {
        [b'\\', b'\n', ..] => (2, false),
        [b'\\', b'\r', b'\n', ..] => (3, false),
        [b'/', b'/', ..] => (until(&|at| text[at] == b'\n'), false),
        [b'/', b'*', rest @ ..] => {
            (memchr::memmem::find(rest, b"*/").map_or(text.len(), |at| at + 4), false)
        }
        [b'"' | b'\'', ..] => (quoted(text), true),
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => {
            let is_sign = |at: usize| b"+-".contains(&text[at]) && b"eEpP".contains(&text[at - 1]);
            (until(&|at| !is_letter(text[at]) && text[at] != b'.' && !is_sign(at)), true)
        }
        [first, ..] if is_letter(*first) => (until(&|at| !is_letter(text[at])), true),
        [first, ..] if first.is_ascii_whitespace() => (1, false),
        _ => (
            OPERATORS.iter().find(|it| text.starts_with(it.as_bytes())).map_or(1, |it| it.len()),
            true,
        ),
    }
}

/// An apostrophe in text that `#if 0` leaves out is never closed, so a line's end closes it.
fn quoted(text: &[u8]) -> usize {
    let mut at = 1;
    while at < text.len() && text[at] != b'\n' {
        if text[at] == text[0] {
            return at + 1;
        }
        at +=
            if text[at..].starts_with(b"\\\r\n") { 3 } else { 1 + usize::from(text[at] == b'\\') };
    }
    at.min(text.len())
}

/// The index of the parenthesis that closes the one at `open`.
pub fn closing(tokens: &[Token], open: usize) -> Option<usize> {
    let mut depth = 0;
    tokens.get(open).filter(|token| token.is("("))?;
    (open..tokens.len()).find(|&index| {
        depth += i32::from(tokens[index].is("(")) - i32::from(tokens[index].is(")"));
        depth == 0
    })
}

/// Where `wanted` occurs within `span`.
pub fn occurrences(tokens: &[Token], span: Range<usize>, wanted: &[Token]) -> Vec<usize> {
    let texts = |index: usize| tokens[index..].iter().take(wanted.len()).map(|it| it.text);
    span.filter(|&index| texts(index).eq(wanted.iter().map(|it| it.text))).collect()
}

/// The tokens on one line and without comments, with a space where they had any.
pub fn joined(tokens: &[Token]) -> Vec<u8> {
    let mut text = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        if index > 0 && tokens[index - 1].end() != token.start {
            text.push(b' ');
        }
        text.extend(token.text);
    }
    text
}

/// As [`joined`], for a message.
pub fn shown(tokens: &[Token]) -> String {
    String::from_utf8_lossy(&joined(tokens)).into()
}
