//! C expressions as text, with no more parentheses than they need.

use std::fmt;

use culprit_format::sites::Relation;

use crate::llvm::Operator;

/// Stands for whatever cannot be put into words, or would be too long.
const ELLIPSIS: &str = "...";
/// A longer expression loses its longest operand.
const MAX_LENGTH: usize = 72;
const MAX_STRING_BYTES: usize = 24;

/// From the loosest to the tightest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precedence {
    Choice,
    LogicalOr,
    LogicalAnd,
    Or,
    Xor,
    And,
    Equality,
    Order,
    Shift,
    Sum,
    Product,
    Prefix,
    Postfix,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Text {
    text: String,
    precedence: u8,
    pointer: Pointer,
}

/// The pointers that C++ follows without `*` or `->`.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Pointer {
    Written,
    /// With what it refers to.
    Reference(Box<Text>),
    /// With the local names that hide a member's.
    This(Vec<String>),
}

impl Text {
    fn new(text: String, precedence: Precedence) -> Self {
        Self { text, precedence: precedence as u8, pointer: Pointer::Written }
    }

    /// A name or a literal.
    pub fn atom(text: impl Into<String>) -> Self {
        let text = text.into();
        let precedence =
            if text.starts_with('-') { Precedence::Prefix } else { Precedence::Postfix };
        Self::new(text, precedence)
    }

    pub fn unknown() -> Self {
        Self::atom(ELLIPSIS)
    }

    pub fn this(hidden: Vec<String>) -> Self {
        Self { pointer: Pointer::This(hidden), ..Self::atom("this") }
    }

    /// The address of this object, as a reference holds it.
    pub fn referred_to(&self) -> Self {
        Self { pointer: Pointer::Reference(self.clone().into()), ..self.prefixed("&") }
    }

    pub fn referent(&self) -> Option<&Self> {
        match &self.pointer {
            Pointer::Reference(object) => Some(object),
            _ => None,
        }
    }

    /// A member of what this points to.
    pub fn arrow(&self, member: &str) -> Self {
        match &self.pointer {
            Pointer::This(hidden) if !hidden.iter().any(|name| name == member) => {
                Self::atom(member)
            }
            _ => self.suffixed(format_args!("->{member}")),
        }
    }

    pub fn is_unknown(&self) -> bool {
        self.text == ELLIPSIS
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn character(byte: u8) -> Self {
        Self::atom(format!("'{}'", escaped(byte, b'\'')))
    }

    pub fn string(bytes: &[u8]) -> Self {
        let shown: String =
            bytes.iter().take(MAX_STRING_BYTES).map(|byte| escaped(*byte, b'"')).collect();
        Self::atom(format!(
            "\"{shown}{}\"",
            if bytes.len() > MAX_STRING_BYTES { ELLIPSIS } else { "" }
        ))
    }

    /// As an operand of something with that precedence.
    fn within(&self, precedence: Precedence) -> String {
        if self.precedence < precedence as u8 {
            format!("({})", self.text)
        } else {
            self.text.clone()
        }
    }

    /// As one side of a comparison.
    pub fn compared(&self) -> String {
        self.within(Precedence::Shift)
    }

    /// As the operand of `!`.
    pub fn negatable(&self) -> String {
        self.within(Precedence::Prefix)
    }

    pub fn prefixed(&self, operator: &str) -> Self {
        if self.is_unknown() {
            return Self::unknown();
        }
        Self::new(format!("{operator}{}", self.within(Precedence::Prefix)), Precedence::Prefix)
    }

    /// Followed by a field, a subscript or arguments.
    pub fn suffixed(&self, suffix: fmt::Arguments) -> Self {
        let operand = if self.is_unknown() {
            format!("({ELLIPSIS})")
        } else {
            self.within(Precedence::Postfix)
        };
        Self::new(format!("{operand}{suffix}"), Precedence::Postfix)
    }

    pub fn subscripted(&self, index: &Self) -> Self {
        let fits = self.text.len() + index.text.len() <= MAX_LENGTH;
        self.suffixed(format_args!("[{}]", if fits { &index.text } else { ELLIPSIS }))
    }

    pub fn arithmetic(&self, operator: Operator, right: &Self) -> Self {
        let (symbol, precedence) = match operator {
            Operator::Add => ("+", Precedence::Sum),
            Operator::Subtract => ("-", Precedence::Sum),
            Operator::Multiply => ("*", Precedence::Product),
            Operator::Divide { .. } => ("/", Precedence::Product),
            Operator::Remainder { .. } => ("%", Precedence::Product),
            Operator::ShiftLeft => ("<<", Precedence::Shift),
            Operator::ShiftRight { .. } => (">>", Precedence::Shift),
            Operator::And => ("&", Precedence::And),
            Operator::Or => ("|", Precedence::Or),
            Operator::Xor => ("^", Precedence::Xor),
        };
        self.infix(symbol, precedence, right)
    }

    pub fn related(&self, relation: Relation, right: &Self) -> Self {
        let is_equality = matches!(relation, Relation::Equal | Relation::NotEqual);
        self.infix(
            relation.symbol(),
            if is_equality { Precedence::Equality } else { Precedence::Order },
            right,
        )
    }

    pub fn infix(&self, symbol: &str, precedence: Precedence, right: &Self) -> Self {
        // Nobody remembers how the bitwise operators bind, so their operands get parentheses.
        let is_bitwise = matches!(
            precedence,
            Precedence::Or | Precedence::Xor | Precedence::And | Precedence::Shift
        );
        let operand = |text: &Self, is_left: bool| {
            let bare = match text.precedence.cmp(&(precedence as u8)) {
                std::cmp::Ordering::Less => false,
                std::cmp::Ordering::Equal => is_left,
                std::cmp::Ordering::Greater => {
                    !is_bitwise || text.precedence >= Precedence::Prefix as u8
                }
            };
            if bare { text.text.clone() } else { format!("({})", text.text) }
        };
        let (mut left, mut right) = (operand(self, true), operand(right, false));
        if left.len() + right.len() > MAX_LENGTH {
            ELLIPSIS.clone_into(if left.len() > right.len() { &mut left } else { &mut right });
        }
        Self::new(format!("{left} {symbol} {right}"), precedence)
    }

    pub fn choice(&self, then: &Self, otherwise: &Self) -> Self {
        let parts = [self, then, otherwise].map(|part| part.within(Precedence::LogicalOr));
        let shorten = parts.iter().map(String::len).sum::<usize>() > MAX_LENGTH;
        let [condition, then, otherwise] = parts.map(|part| {
            if shorten && part.len() > MAX_LENGTH / 3 { ELLIPSIS.to_owned() } else { part }
        });
        Self::new(format!("{condition} ? {then} : {otherwise}"), Precedence::Choice)
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

fn escaped(byte: u8, quote: u8) -> String {
    match byte {
        b'\n' => "\\n".to_owned(),
        b'\r' => "\\r".to_owned(),
        b'\t' => "\\t".to_owned(),
        _ if byte == quote || byte == b'\\' => format!("\\{}", byte as char),
        b' '..=b'~' => (byte as char).to_string(),
        _ => format!("\\{byte:o}"),
    }
}
