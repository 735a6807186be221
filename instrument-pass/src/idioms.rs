//! What clang's unoptimized output means. Clang names each value and block for the construct that
//! made it, and those names tell the user's code from the compiler's own.

use std::borrow::Cow;

use culprit_format::sites::Relation;

use crate::libc;
use crate::llvm::{Block, Cast, Location, Operation, Operator, Value};

/// Intrinsics that return their first argument.
const TRANSPARENT: [&str; 5] = [
    "llvm.expect",
    "llvm.threadlocal.address",
    "llvm.launder",
    "llvm.ptr.annotation",
    "llvm.annotation",
];
/// Intrinsics that stand for no code of the user's.
const BOOKKEEPING: [&str; 5] =
    ["llvm.lifetime", "llvm.dbg", "llvm.stacksave", "llvm.stackrestore", "llvm.fake.use"];
/// The blocks of the statements and operators that a programmer writes.
const WRITTEN_BLOCKS: [&str; 8] = ["if.", "while.", "for.", "do.", "cond.", "land.", "lor.", "sw."];
/// Where control goes when a condition is false.
const FALSE_BLOCKS: [&str; 6] =
    ["if.else", "if.end", "cond.false", "lor.lhs.false", "lor.rhs", "land.end"];

impl<'m> Value<'m> {
    /// Whether clang named it `stem`, to which it may have added a number.
    pub fn is_named(self, stem: &str) -> bool {
        self.name()
            .strip_prefix(stem)
            .is_some_and(|rest| rest.bytes().all(|byte| byte.is_ascii_digit()))
    }

    pub fn is_named_any(self, stems: &[&str]) -> bool {
        stems.iter().any(|stem| self.is_named(stem))
    }

    /// The name of the intrinsic that it calls.
    pub fn intrinsic(self) -> Option<Cow<'m, str>> {
        self.callee().filter(|callee| callee.is_intrinsic()).map(|callee| callee.value().name())
    }

    pub fn calls_intrinsic(self, families: &[&str]) -> bool {
        self.intrinsic().is_some_and(|name| families.iter().any(|family| name.starts_with(family)))
    }

    /// Whether it calls a function, which may run other probes or never return.
    pub fn is_real_call(self) -> bool {
        matches!(self.operation(), Operation::Call { callee } if !libc::is_sometimes_macro(&callee.name()))
            && self.intrinsic().is_none()
    }

    /// Without hints such as `__builtin_expect`, which only optimized builds have.
    pub fn unwrapped(mut self) -> Self {
        while self.calls_intrinsic(&TRANSPARENT) {
            self = self.operand(0);
        }
        self
    }

    /// Without the widening that C applies before arithmetic.
    pub fn unpromoted(self) -> Self {
        let value = self.unwrapped();
        match value.operation() {
            Operation::Cast { cast: Cast::ZeroExtend | Cast::SignExtend, operand }
                if !value.is_named("bf.cast") =>
            {
                operand.unpromoted()
            }
            _ => value,
        }
    }

    /// The pointer or variable from which an address is reached by fields and indices.
    pub fn root(self) -> Self {
        let mut address = self.unwrapped();
        while let Operation::Offset { base, .. } = address.operation() {
            address = base.unwrapped();
        }
        address
    }

    /// Whether an address is within data that the C library's macros reach, such as `errno`.
    pub fn is_library_data(self) -> bool {
        let mut root = self.root();
        if let Operation::Load { address } = root.operation() {
            root = address;
        }
        matches!(root.operation(), Operation::Call { callee } if libc::is_sometimes_macro(&callee.name()))
    }

    /// Whether it is the one load of `this` that all of a method uses.
    pub fn is_this(self) -> bool {
        self.is_named("this") && matches!(self.operation(), Operation::Load { .. })
    }

    /// An object that is passed or returned in memory is declared at a slot that holds its address.
    pub fn object_behind_slot(self) -> Option<Self> {
        let is_slot = self.name().ends_with(".indirect_addr") || self.is_named("result.ptr");
        self.users().filter(|_| is_slot).find_map(|user| match user.operation() {
            Operation::Store { value, .. } => Some(value),
            _ => None,
        })
    }

    /// Whether it is the pointer that `->` gets from an iterator.
    pub fn follows_iterator(self) -> bool {
        let symbol = self.callee().map(|callee| callee.value().name());
        symbol.is_some_and(|it| {
            it.starts_with("_ZN") && it.ends_with("ptEv") && it.contains("terator")
        })
    }

    /// Whether it is the address of a class's table of virtual functions.
    pub fn is_virtual_table(self) -> bool {
        self.is_named("vtable") && matches!(self.operation(), Operation::Load { .. })
    }

    pub fn is_virtual_table_entry(self) -> bool {
        matches!(self.operation(), Operation::Load { address } if address.root().is_virtual_table())
    }

    /// The truth value under any `!`, `!= 0` and conversions, and whether they negate it.
    pub fn bare_condition(self) -> (Self, bool) {
        let value = self.unwrapped();
        let (inner, negates) = match value.operation() {
            Operation::Binary { operator: Operator::Xor, left, right }
                if right.integer() == Some(-1) =>
            {
                (left, true)
            }
            Operation::Compare {
                relation: Some(relation @ (Relation::Equal | Relation::NotEqual)),
                left,
                right,
                ..
            } if right.integer() == Some(0) => (left.unpromoted(), relation == Relation::Equal),
            _ => return (value, false),
        };
        if inner.bits() != Some(1) {
            return (value, false);
        }
        let (bare, negated) = inner.bare_condition();
        (bare, negated != negates)
    }

    /// Whether it is part of the code that `va_arg` expands to.
    pub fn is_va_arg(self) -> bool {
        self.block()
            .is_some_and(|block| block.value().is_named_any(&["vaarg.in_reg", "vaarg.in_mem"]))
    }

    /// Where a `return` of `value` is written. After clean-ups, clang puts it at the closing brace.
    pub fn return_location(self, value: Self) -> Option<Location<'m>> {
        let own = self.location()?;
        let earlier =
            value.unwrapped().location().filter(|it| it.file == own.file && it.line < own.line);
        Some(earlier.unwrap_or(own))
    }

    /// Whether it is the slot in which clang keeps where to go after leaving a scope.
    pub fn is_cleanup_slot(self) -> bool {
        self.is_named("cleanup.dest.slot")
    }

    /// Whether it only manages scopes, or belongs to a sanitizer.
    pub fn is_bookkeeping(self) -> bool {
        match self.operation() {
            Operation::Load { address } | Operation::Store { address, .. } => {
                address.is_cleanup_slot()
                    || address.is_named("saved_stack")
                    || self.is_instrumentation()
            }
            Operation::Call { .. } if self.calls_intrinsic(&BOOKKEEPING) => true,
            _ => self.is_instrumentation(),
        }
    }

    /// Whether this branch or switch comes from a statement or operator in the source.
    pub fn is_written_choice(self) -> bool {
        let is_written = |target: Block| {
            let name = target.value().name();
            name.is_empty() || WRITTEN_BLOCKS.iter().any(|prefix| name.starts_with(prefix))
        };
        let is_cleanup = matches!(self.operand(0).operation(), Operation::Load { address } if address.is_cleanup_slot());
        !self.is_instrumentation() && !is_cleanup && self.successors().any(is_written)
    }

    /// Clang compiles `if (!x)` by swapping the targets of a branch on `x`.
    pub fn has_swapped_targets(self) -> bool {
        self.successors().next().is_some_and(|target| target.value().is_named_any(&FALSE_BLOCKS))
    }

    /// The first place where the result of an instruction, other than a phi, can be observed.
    pub fn point_after(self) -> Option<Self> {
        if self.is_musttail() {
            return None;
        }
        // Clang may reuse an empty `invoke.cont` as the block that every `return` jumps to.
        let is_own = |normal: &Block| {
            normal.value().is_named("invoke.cont") && normal.value().users().nth(1).is_none()
        };
        let normal = self.successors().next().filter(is_own);
        self.next().or_else(|| normal?.first_code())
    }

    /// The bytes of a string literal, without its final zero.
    pub fn string_literal(self) -> Option<&'m [u8]> {
        let contents = self.constant_contents().filter(|_| self.name().starts_with(".str"))?;
        let bytes = contents.string().unwrap_or_default();
        Some(bytes.strip_suffix(&[0]).unwrap_or(bytes))
    }

    /// The bit-field that this value reads.
    pub fn bit_field_read(self) -> Option<BitField<'m>> {
        if !self.name().starts_with("bf.") {
            return None;
        }
        match self.operation() {
            Operation::Load { address } => {
                Some(BitField { address, offset: 0, width: self.bits()?.into() })
            }
            Operation::Cast { operand, .. } => operand.bit_field_read(),
            Operation::Binary { operator, left, right } => {
                let (mut field, amount) = (left.bit_field_read()?, right.integer()? as u64);
                match operator {
                    Operator::And => field.width = amount.count_ones().into(),
                    Operator::ShiftLeft => field.width = field.width.checked_sub(amount)?,
                    Operator::ShiftRight { .. } => {
                        let width = u64::from(self.bits()?).checked_sub(amount)?;
                        (field.offset, field.width) = (field.width.checked_sub(width)?, width);
                    }
                    _ => return None,
                }
                Some(field)
            }
            _ => None,
        }
    }

    /// The bit-field that storing this value changes, and the bits that go into it.
    pub fn bit_field_write(self) -> Option<(BitField<'m>, Self)> {
        let Operation::Binary { left: kept, right: new, .. } = self.operation() else {
            return None;
        };
        let Operation::Binary { left: old, right: mask, .. } = kept.operation() else {
            return None;
        };
        let Operation::Load { address } = old.operation() else { return None };
        let changed = !mask.integer().filter(|_| self.is_named("bf.set"))? as u64
            & (u64::MAX >> (64 - self.bits()?));
        Some((
            BitField {
                address,
                offset: changed.trailing_zeros().into(),
                width: changed.count_ones().into(),
            },
            new,
        ))
    }
}

/// Some bits of the integer at an address.
#[derive(Clone, Copy)]
pub struct BitField<'m> {
    pub address: Value<'m>,
    pub offset: u64,
    pub width: u64,
}
