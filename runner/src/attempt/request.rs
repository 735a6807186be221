//! A change as the user words it.

use super::refusal::Refusal;
use super::tokens::{Token, closing, tokens};

pub enum Request<'a> {
    /// The line's condition always holds, never does, or with `None` is inverted.
    Truth(Option<bool>),
    /// Leaves out the line's statement, or a call in it, if the guard holds or is empty.
    Skip {
        guard: Vec<Token<'a>>,
        callee: Option<Token<'a>>,
    },
    /// Adds a statement, given without its `;`.
    Add {
        guard: Vec<Token<'a>>,
        statement: Vec<Token<'a>>,
        side: Option<Side>,
    },
    Replace {
        old: Vec<Token<'a>>,
        new: Vec<Token<'a>>,
    },
    /// Gives a variable a wider type.
    Widen(Option<Token<'a>>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Before,
    After,
}

impl<'a> Request<'a> {
    pub fn read(change: &'a str) -> Result<Self, Refusal> {
        Self::of(&tokens(change.as_bytes()))
            .map_err(|problem| Refusal::Unreadable { change: change.into(), problem })
    }

    fn of(words: &[Token<'a>]) -> Result<Self, &'static str> {
        let count = |texts: &[&str]| words.iter().filter(|word| word.is_any(texts)).count();
        if words.iter().any(|word| word.is_directive) {
            return Err("it has a `#`");
        } else if count(&["(", "[", "{"]) != count(&[")", "]", "}"]) {
            return Err("its brackets do not match");
        }
        if let Some(arrow) = words.iter().position(|word| word.is("=>")) {
            let (old, new) = (words[..arrow].to_vec(), words[arrow + 1..].to_vec());
            return if old.is_empty() {
                Err("nothing precedes `=>`")
            } else {
                Ok(Self::Replace { old, new })
            };
        }
        let words = words.split_last().filter(|it| it.0.is(";")).map_or(words, |it| it.1);
        match words {
            [word] if word.is_any(&["true", "false"]) => Ok(Self::Truth(Some(word.is("true")))),
            [word] if word.is("invert") => Ok(Self::Truth(None)),
            [word, name @ ..] if word.is("widen") && name.len() <= 1 => {
                Ok(Self::Widen(name.first().cloned()))
            }
            [side, colon, rest @ ..] if side.is_any(&["before", "after"]) && colon.is(":") => {
                Self::guarded(rest, Some(if side.is("after") { Side::After } else { Side::Before }))
            }
            _ => Self::guarded(words, None),
        }
    }

    fn guarded(words: &[Token<'a>], side: Option<Side>) -> Result<Self, &'static str> {
        let (guard, action) = match words.first() {
            Some(first) if first.is("if") => {
                let close = closing(words, 1).filter(|&close| close > 2);
                let close = close.ok_or("`if` needs a condition in parentheses")?;
                (words[2..close].to_vec(), &words[close + 1..])
            }
            _ => (Vec::new(), words),
        };
        let is_jump = |word: &Token| word.is_any(&["return", "break", "continue", "goto"]);
        let has_effect =
            |word: &Token| is_jump(word) || word.is_any(&["(", "++", "--"]) || assigns(word);
        match action {
            [] => Err("it does not say what to do"),
            [word, callee @ ..] if word.is("skip") && callee.len() <= 1 => Ok(Self::Skip {
                guard,
                callee: callee.first().filter(|it| !it.is("statement")).cloned(),
            }),
            _ if action.iter().any(|word| word.is("else")) => Err("a guard takes no `else`"),
            _ if !action.iter().any(has_effect) => Err("as a statement it would do nothing"),
            _ => Ok(Self::Add { guard, statement: action.to_vec(), side }),
        }
    }
}

/// Whether it is `=`, `+=` or the like.
pub fn assigns(token: &Token) -> bool {
    token.text.ends_with(b"=") && !token.is_any(&["==", "!=", "<=", ">="])
}
