//! A function's dependence graph, which lets the analyzer trace a value back to its line.
//!
//! Indices of steps and sites are within the function.

use alloc::string::String;
use alloc::vec::Vec;

use bincode::{Decode, Encode};

use super::position::Position;

/// One thing that the code does. Every line with code has at least one.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode)]
pub struct Step {
    pub position: Position,
    pub action: Action,
    pub witness: Witness,
    /// Where its operands, addresses included, may have got their values.
    pub reads: Vec<Source>,
    /// The memory that it may change: indices into [`super::Unit::places`].
    pub writes: Vec<u32>,
    /// The conditions that directly decide whether it runs: step indices.
    pub guards: Vec<u32>,
    /// Steps with one number are in one basic block.
    pub block: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode)]
pub enum Action {
    Condition,
    /// `target` is the left side as C. `constant` is whether the right side is one.
    Assign {
        target: String,
        constant: bool,
    },
    /// A local array comes into being. Accesses to it read this step, for its size.
    Declare {
        target: String,
    },
    /// A pointer is followed or an array is indexed.
    Access,
    /// One argument of the call that lists it.
    Argument,
    /// `callee` is `None` for a call through a pointer.
    Call {
        callee: Option<String>,
        arguments: Vec<u32>,
    },
    Return,
    /// `break`, `continue` or `goto`.
    Jump,
}

/// The probe that tells whether a step ran, and when: its own, or one with no call between them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
pub enum Witness {
    /// The site was reached.
    Site(u32),
    /// The condition at the site was true, or false.
    Edge { site: u32, taken: bool },
    /// The `switch` at the site had this outcome.
    Case { site: u32, outcome: u32 },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Encode, Decode)]
pub enum Source {
    /// An assignment to a local that can reach here, a call's result, or a declaration.
    Step(u32),
    /// The value that the function was passed, by position.
    Parameter(u32),
    /// Whatever last wrote a place: `struct.field`, a global, a local whose address is taken
    /// (`function:name`), or `*` and the place of the pointer through which elements are reached.
    Memory(u32),
}
