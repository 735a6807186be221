//! A site before it has an id or a probe.

use culprit_format::sites::{Kind, Role, Shape};

use crate::llvm::{Location, Value};
use crate::source::Source;

/// A site, with what is needed to put a probe there.
pub struct Candidate<'m> {
    /// The instruction that it describes, and which of its operands if that matters.
    pub subject: Operand<'m>,
    pub location: Location<'m>,
    pub kind: Kind,
    pub role: Role,
    pub shape: Shape,
    /// The probe goes just before this instruction.
    pub before: Value<'m>,
    pub watch: Watch<'m>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Operand<'m> {
    pub of: Value<'m>,
    pub index: u32,
}

/// What a probe looks at. `users` are the instructions that see a forced value in its place.
pub enum Watch<'m> {
    Nothing,
    /// The subject, a truth value. The predicate is its opposite if `negated`.
    Truth {
        negated: bool,
        users: Vec<Value<'m>>,
    },
    /// The two sides of the subject, a comparison.
    Sides {
        signed: bool,
        users: Vec<Value<'m>>,
    },
    /// The edges of the subject, a switch.
    Cases,
    /// Whether an integer is zero or a pointer is null.
    Zero(Value<'m>),
    /// An integer against a limit of 64 bits.
    Limit {
        value: Value<'m>,
        limit: Value<'m>,
        signed: bool,
    },
    /// An operand is read when the probe is emitted, since an earlier probe may have replaced it.
    Range {
        operand: Operand<'m>,
        signed: bool,
        users: Vec<Value<'m>>,
    },
}

impl<'m> Operand<'m> {
    pub fn whole(instruction: Value<'m>) -> Self {
        Self { of: instruction, index: 0 }
    }

    pub fn value(self) -> Value<'m> {
        self.of.operand(self.index)
    }
}

impl<'m> Candidate<'m> {
    pub fn mark(role: Role, location: Location<'m>, before: Value<'m>) -> Self {
        Self {
            subject: Operand::whole(before),
            location,
            kind: Kind::Branch,
            role,
            shape: Shape::Mark,
            before,
            watch: Watch::Nothing,
        }
    }
}

/// Where to observe a value that `user` needs: before any sanitizer's check can end the program.
pub fn before_checks<'m>(source: &Source<'_, 'm>, value: Value<'m>, user: Value<'m>) -> Value<'m> {
    let checks = value.users().filter(|check| {
        check.is_instrumentation() && value.is_instruction() && check.block() == value.block()
    });
    checks.chain([user]).min_by_key(|each| source.flow.order(*each)).unwrap_or(user)
}
