//! What a condition tests.

use alloc::string::String;

use bincode::{Decode, Encode};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Encode, Decode)]
pub enum Relation {
    Less,
    LessOrEqual,
    Equal,
    NotEqual,
    GreaterOrEqual,
    Greater,
}

/// A condition with two outcomes.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode)]
pub enum Test {
    /// A comparison whose order is not recorded: `p == NULL`, `c == 'x'`, and all in `light`.
    Relation { left: String, relation: Relation, right: String },
    /// Any other condition, and its negation.
    Truth { holds: String, fails: String },
}

impl Relation {
    pub const ALL: [Self; 6] = [
        Self::Less,
        Self::LessOrEqual,
        Self::Equal,
        Self::NotEqual,
        Self::GreaterOrEqual,
        Self::Greater,
    ];

    pub fn symbol(self) -> &'static str {
        match self {
            Self::Less => "<",
            Self::LessOrEqual => "<=",
            Self::Equal => "==",
            Self::NotEqual => "!=",
            Self::GreaterOrEqual => ">=",
            Self::Greater => ">",
        }
    }

    pub fn negated(self) -> Self {
        match self {
            Self::Less => Self::GreaterOrEqual,
            Self::LessOrEqual => Self::Greater,
            Self::Equal => Self::NotEqual,
            Self::NotEqual => Self::Equal,
            Self::GreaterOrEqual => Self::Less,
            Self::Greater => Self::LessOrEqual,
        }
    }

    /// The outcomes of a [`super::Shape::Comparison`] in which it holds.
    pub fn outcomes(self) -> &'static [u32] {
        match self {
            Self::Less => &[0],
            Self::LessOrEqual => &[0, 1],
            Self::Equal => &[1],
            Self::NotEqual => &[0, 2],
            Self::GreaterOrEqual => &[1, 2],
            Self::Greater => &[2],
        }
    }
}
