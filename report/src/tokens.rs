//! Just enough of C's lexical rules to tell where an expression or a statement ends.

use std::ops::Range;

const OPERATORS: [&str; 22] = [
    "<<=", ">>=", "...", "->", "++", "--", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "+=",
    "-=", "*=", "/=", "%=", "&=", "|=", "^=",
];
const KEYWORDS: [&str; 9] =
    ["if", "else", "for", "while", "do", "switch", "case", "return", "goto"];

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub text: &'a [u8],
    /// In bytes from the start of what was split.
    pub start: usize,
}

impl Token<'_> {
    pub fn bytes(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }

    pub fn is(&self, text: &str) -> bool {
        self.text == text.as_bytes()
    }

    pub fn is_any(&self, texts: &[&str]) -> bool {
        texts.iter().any(|text| self.is(text))
    }

    pub fn is_keyword(&self) -> bool {
        self.is_any(&KEYWORDS)
    }

    /// An identifier or a number.
    pub fn is_word(&self) -> bool {
        is_word_byte(self.text[0]) && !self.is_keyword()
    }

    pub fn is_name(&self) -> bool {
        self.is_word() && !self.text[0].is_ascii_digit()
    }

    pub fn assigns(&self) -> bool {
        self.text.ends_with(b"=") && !self.is_any(&["==", "!=", "<=", ">="])
    }

    pub fn opens(&self) -> bool {
        self.is_any(&["(", "[", "{"])
    }

    pub fn closes(&self) -> bool {
        self.is_any(&[")", "]", "}"])
    }
}

/// The tokens of `code`, without its comments.
pub fn split(code: &[u8]) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    let mut start = 0;
    while let rest @ [first, ..] = &code[start..] {
        let until = |stops: fn(u8) -> bool| rest.iter().position(|byte| stops(*byte));
        let length = match rest {
            [b'/', b'/', ..] => until(ends_line),
            [b'/', b'*', body @ ..] => body.windows(2).position(|w| w == b"*/").map(|at| at + 4),
            [b'"' | b'\'', ..] => Some(literal_length(rest)),
            _ if is_word_byte(*first) => until(|byte| !is_word_byte(byte)),
            _ => Some(
                OPERATORS.iter().find(|o| rest.starts_with(o.as_bytes())).map_or(1, |o| o.len()),
            ),
        };
        let text = &rest[..length.unwrap_or(rest.len())];
        if !first.is_ascii_whitespace() && !matches!(text, [b'/', b'/' | b'*', ..]) {
            tokens.push(Token { text, start });
        }
        start += text.len();
    }
    tokens
}

/// The bracket that pairs with the one at `index`.
pub fn partner(tokens: &[Token], index: usize) -> Option<usize> {
    let mut depth = 0;
    let balances = |at: &usize| {
        depth += i32::from(tokens[*at].opens()) - i32::from(tokens[*at].closes());
        depth == 0
    };
    if tokens.get(index)?.opens() {
        (index..tokens.len()).find(balances)
    } else {
        (0..=index).rev().find(balances)
    }
}

/// The first token outside all brackets that is `wanted`.
pub fn find_outermost(tokens: &[Token], wanted: impl Fn(&Token) -> bool) -> Option<usize> {
    let mut index = 0;
    while !wanted(tokens.get(index)?) {
        index = 1 + if tokens[index].opens() { partner(tokens, index)? } else { index };
    }
    Some(index)
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

fn ends_line(byte: u8) -> bool {
    byte == b'\n' || byte == b'\r'
}

/// A literal that is never closed, such as an apostrophe in `#error`, ends with its line.
fn literal_length(code: &[u8]) -> usize {
    let mut index = 1;
    while let Some(&byte) = code.get(index).filter(|byte| !ends_line(**byte)) {
        index += if byte == b'\\' { 2 } else { 1 };
        if byte == code[0] {
            break;
        }
    }
    index.min(code.len())
}
