//! Cuts text into the pieces that a parser would see.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Word,
    Number,
    Space,
    Other,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Token {
    pub class: Class,
    pub span: Range<usize>,
}

pub fn tokens(text: &[u8]) -> Vec<Token> {
    let mut tokens: Vec<Token> = Vec::new();
    for (index, &byte) in text.iter().enumerate() {
        let class = match byte {
            b'0'..=b'9' => Class::Number,
            b'a'..=b'z' | b'A'..=b'Z' | b'_' | 0x80.. => Class::Word,
            b' ' | b'\t' => Class::Space,
            _ => Class::Other,
        };
        match tokens.last_mut() {
            Some(last) if last.class == class && class != Class::Other => last.span.end += 1,
            Some(last) if last.class == Class::Word && class == Class::Number => last.span.end += 1,
            _ => tokens.push(Token { class, span: index..index + 1 }),
        }
    }
    tokens
}

/// Each line with its newline.
pub fn lines(text: &[u8]) -> Vec<Range<usize>> {
    let mut start = 0;
    let span = |line: &[u8]| {
        start += line.len();
        start - line.len()..start
    };
    text.split_inclusive(|&byte| byte == b'\n').map(span).collect()
}

/// Each pair of matching brackets or quotes, with what lies between them.
pub fn groups(text: &[u8]) -> Vec<Range<usize>> {
    let (mut open, mut groups) = (Vec::new(), Vec::new());
    for (index, &byte) in text.iter().enumerate() {
        let opener = match byte {
            b')' => b'(',
            b']' => b'[',
            b'}' => b'{',
            b'>' => b'<',
            other => other,
        };
        let closes = b")]}>\"'".contains(&byte);
        // An unmatched `<` or apostrophe may lie in between.
        let partner =
            open.iter().rev().take(4).position(|&start: &usize| closes && text[start] == opener);
        if let Some(depth) = partner {
            groups.push(open[open.len() - 1 - depth]..index + 1);
            open.truncate(open.len() - 1 - depth);
        } else if b"([{<\"'".contains(&byte) {
            open.push(index);
        }
    }
    groups
}

pub fn is_text(bytes: &[u8]) -> bool {
    let control =
        bytes.iter().filter(|byte| byte.is_ascii_control() && !byte.is_ascii_whitespace());
    control.count() * 50 <= bytes.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_falls_into_words_numbers_and_marks() {
        let text = b"x1 = f(42)";
        let pieces: Vec<_> = tokens(text).into_iter().map(|token| &text[token.span]).collect();
        assert_eq!(pieces, [&b"x1"[..], b" ", b"=", b" ", b"f", b"(", b"42", b")"]);
        assert_eq!(lines(b"a\n\nbc"), [0..2, 2..3, 3..5]);
    }

    #[test]
    fn groups_nest_and_survive_a_stray_opener() {
        assert_eq!(groups(b"f(a < [b], \"c\")"), [6..9, 11..14, 1..15]);
    }
}
