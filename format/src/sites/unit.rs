//! A unit, its functions and their sites.

use alloc::string::String;
use alloc::vec::Vec;

use bincode::{Decode, Encode};

use super::position::Position;
use super::relation::{Relation, Test};
use super::step::Step;
use crate::counters::{Cell, Range};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
pub enum Profile {
    Full,
    Light,
}

#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode)]
pub struct Unit {
    pub profile: Profile,
    /// The compiler's working directory, against which relative paths resolve.
    pub directory: String,
    /// The first is the file that was compiled.
    pub files: Vec<SourceFile>,
    pub functions: Vec<Function>,
    /// Names of the memory that steps read and write, alike in every unit. See [`super::Source::Memory`].
    pub places: Vec<String>,
    /// The strings that the code compares with, for making inputs.
    pub compared_strings: Vec<Vec<u8>>,
    /// The integers that it compares with or switches on.
    pub compared_numbers: Vec<i64>,
}

#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode)]
pub struct SourceFile {
    /// As the compiler was given it, without `.` and inner `..` components.
    pub path: String,
    /// MD5 of the contents that were compiled.
    pub checksum: Option<[u8; 16]>,
}

#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode)]
pub struct Function {
    pub name: String,
    pub position: Position,
    /// In `full` the first is the [`Role::Entry`] mark.
    pub sites: Vec<Site>,
    /// Empty in `light`.
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode)]
pub struct Site {
    /// A hash of path, function, line, column, kind, ordinal and operands' text. The path is
    /// relative to the compiler's directory, or just the name of an included file, so that copies
    /// of a header's function share it. So do both profiles, and builds in other folders.
    pub id: u64,
    pub position: Position,
    pub kind: Kind,
    pub role: Role,
    pub shape: Shape,
    /// Where its counters start, in bytes within the unit's.
    pub offset: u32,
    /// The step that says what it reads: an index into [`Function::steps`].
    pub step: Option<u32>,
}

/// The classes of site that users see and select.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Encode, Decode)]
pub enum Kind {
    Branch,
    Null,
    Bounds,
    Return,
    Value,
}

/// What the code does at a site.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Encode, Decode)]
pub enum Role {
    /// A function starts.
    Entry,
    /// Code runs that no other probe vouches for.
    Passage,
    /// A written condition or `switch`.
    Condition,
    Dereference,
    Index,
    /// A call has returned.
    Result,
    Assignment,
    Argument,
    /// A `return` statement's value.
    Returned,
    /// An integer is about to be divided by it.
    Divisor,
}

/// What a site records. The order of outcomes is the order of its counters.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode)]
pub enum Shape {
    /// One outcome and no predicate.
    Mark,
    /// False, true.
    Test(Test),
    /// Less, equal, greater. `written` is the relation in the source, if there is one.
    Comparison { left: String, right: String, written: Option<Relation> },
    /// Each case, then the default.
    Switch { subject: String, cases: Vec<String> },
    /// A [`Range`]. Its one outcome is that it was reached.
    Value { text: String, signed: bool },
}

impl Kind {
    pub const ALL: [Self; 5] = [Self::Branch, Self::Null, Self::Bounds, Self::Return, Self::Value];

    pub fn name(self) -> &'static str {
        match self {
            Self::Branch => "branch",
            Self::Null => "null",
            Self::Bounds => "bounds",
            Self::Return => "return",
            Self::Value => "value",
        }
    }
}

impl Profile {
    /// The size of one outcome's counter.
    pub fn cell_bytes(self) -> usize {
        match self {
            Self::Full => size_of::<Cell>(),
            Self::Light => 1,
        }
    }
}

impl Shape {
    pub fn outcomes(&self) -> usize {
        match self {
            Self::Mark | Self::Value { .. } => 1,
            Self::Test(_) => 2,
            Self::Comparison { .. } => 3,
            Self::Switch { cases, .. } => cases.len() + 1,
        }
    }

    pub fn counter_bytes(&self, profile: Profile) -> usize {
        match self {
            Self::Value { .. } => size_of::<Range>(),
            _ => self.outcomes() * profile.cell_bytes(),
        }
    }
}

impl Unit {
    /// Every site in table order, which is also the order of the counters.
    pub fn sites(&self) -> impl Iterator<Item = (&Function, &Site)> {
        self.functions
            .iter()
            .flat_map(|function| function.sites.iter().map(move |site| (function, site)))
    }
}
