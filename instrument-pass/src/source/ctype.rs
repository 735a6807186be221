//! C types, from debug information.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use crate::llvm::{DebugNode, Module, Type};

/// The numbers that DWARF gives to tags and encodings.
mod dwarf {
    pub const ARRAY: u32 = 0x01;
    pub const CLASS: u32 = 0x02;
    pub const ENUMERATION: u32 = 0x04;
    pub const MEMBER: u32 = 0x0d;
    pub const POINTER: u32 = 0x0f;
    pub const REFERENCE: u32 = 0x10;
    pub const STRUCTURE: u32 = 0x13;
    pub const SUBROUTINE: u32 = 0x15;
    pub const TYPEDEF: u32 = 0x16;
    pub const UNION: u32 = 0x17;
    pub const INHERITANCE: u32 = 0x1c;
    pub const BASE: u32 = 0x24;
    pub const CONST: u32 = 0x26;
    pub const VOLATILE: u32 = 0x35;
    pub const RESTRICT: u32 = 0x37;
    pub const RVALUE_REFERENCE: u32 = 0x42;
    pub const ATOMIC: u32 = 0x47;

    pub const BOOLEAN: u32 = 0x02;
    pub const FLOAT: u32 = 0x04;
    pub const SIGNED: u32 = 0x05;
    pub const SIGNED_CHAR: u32 = 0x06;
    pub const UNSIGNED: u32 = 0x07;
    pub const UNSIGNED_CHAR: u32 = 0x08;
}

/// A type without its typedefs and qualifiers.
#[derive(Clone, Copy)]
pub struct CType<'m> {
    node: DebugNode<'m>,
    /// The innermost typedef, which names a struct that has no tag.
    alias: Option<DebugNode<'m>>,
    /// How many of an array's dimensions have been indexed away.
    depth: u32,
    pub is_const: bool,
    /// `uintptr_t` and its kin hold addresses, which are not values.
    pub holds_address: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Bool,
    Character,
    Integer,
    Enum,
    Real,
    Pointer,
    Array,
    /// A struct, union or class.
    Record,
    Function,
    Other,
}

pub struct Member<'m> {
    /// Empty for an anonymous struct or union, and for a base class.
    pub name: Cow<'m, str>,
    pub ctype: CType<'m>,
    pub offset: u64,
    /// Less than its type's for a bit-field; 0 for a flexible array.
    pub bits: u64,
}

/// The records of a unit by name, for where a cast or an `extern` hides the type.
pub struct Records<'m> {
    by_name: FxHashMap<Cow<'m, str>, Vec<CType<'m>>>,
    /// `char *`, for the elements of `std::string`, which no unit describes.
    pub text_pointer: Option<CType<'m>>,
}

impl<'m> CType<'m> {
    /// `None` for `void`.
    pub fn new(mut node: DebugNode<'m>) -> Option<Self> {
        let (mut alias, mut is_const, mut holds_address) = (None, false, false);
        loop {
            match node.tag() {
                dwarf::TYPEDEF => {
                    holds_address |= node.name().ends_with("intptr_t");
                    alias = Some(node);
                }
                dwarf::CONST => is_const = true,
                dwarf::VOLATILE | dwarf::RESTRICT | dwarf::ATOMIC => {}
                _ => return Some(Self { node, alias, depth: 0, is_const, holds_address }),
            }
            node = node.inner()?;
        }
    }

    /// The type of a variable or function.
    pub fn of(declared: DebugNode<'m>) -> Option<Self> {
        Self::new(declared.inner()?)
    }

    pub fn class(&self) -> Class {
        match (self.node.tag(), self.node.encoding()) {
            (dwarf::BASE, dwarf::BOOLEAN) => Class::Bool,
            (dwarf::BASE, dwarf::SIGNED_CHAR | dwarf::UNSIGNED_CHAR) => Class::Character,
            (dwarf::BASE, dwarf::SIGNED | dwarf::UNSIGNED) => Class::Integer,
            (dwarf::BASE, dwarf::FLOAT) => Class::Real,
            (dwarf::ENUMERATION, _) => Class::Enum,
            (dwarf::POINTER | dwarf::REFERENCE | dwarf::RVALUE_REFERENCE, _) => Class::Pointer,
            (dwarf::ARRAY, _) => Class::Array,
            (dwarf::STRUCTURE | dwarf::UNION | dwarf::CLASS, _) => Class::Record,
            (dwarf::SUBROUTINE, _) => Class::Function,
            _ => Class::Other,
        }
    }

    pub fn is_unsigned(&self) -> bool {
        match self.class() {
            Class::Enum => Self::of(self.node).is_some_and(|base| base.is_unsigned()),
            _ => matches!(
                self.node.encoding(),
                dwarf::UNSIGNED | dwarf::UNSIGNED_CHAR | dwarf::BOOLEAN
            ),
        }
    }

    /// Plain `char`, as opposed to a small number.
    pub fn is_text(&self) -> bool {
        self.class() == Class::Character && self.node.name() == "char"
    }

    /// A record's tag or typedef name, without template arguments. Empty if it has neither.
    pub fn name(&self) -> Cow<'m, str> {
        let tag = Some(self.node.name()).filter(|tag| !tag.is_empty());
        let name = tag.or_else(|| Some(self.alias?.name())).unwrap_or_default();
        name.split_once('<').map(|(template, _)| template.to_owned()).map_or(name, Cow::Owned)
    }

    pub fn is_reference(&self) -> bool {
        matches!(self.node.tag(), dwarf::REFERENCE | dwarf::RVALUE_REFERENCE)
    }

    /// 0 if the size is not fixed.
    pub fn bits(&self) -> u64 {
        if self.depth == 0 {
            return self.node.bits();
        }
        let length = self.node.element(self.depth).map_or(0, |range| range.number().max(0) as u64);
        self.element().map_or(0, |element| element.bits().saturating_mul(length))
    }

    pub fn pointee(&self) -> Option<Self> {
        Self::of(self.node).filter(|_| self.class() == Class::Pointer)
    }

    /// Whether it points to `const`, `const void` included.
    pub fn points_to_const(&self) -> bool {
        self.node.inner().is_some_and(|target| target.tag() == dwarf::CONST)
            || self.pointee().is_some_and(|target| target.is_const)
    }

    pub fn element(&self) -> Option<Self> {
        match self.class() {
            Class::Array if self.depth + 1 < self.node.element_count() => {
                Some(Self { depth: self.depth + 1, ..*self })
            }
            Class::Array => Self::of(self.node),
            _ => None,
        }
    }

    pub fn result(&self) -> Option<Self> {
        self.signature_part(0)
    }

    pub fn parameter(&self, index: usize) -> Option<Self> {
        self.signature_part(index as u32 + 1)
    }

    fn signature_part(&self, index: u32) -> Option<Self> {
        Self::new(self.node.element(index).filter(|_| self.class() == Class::Function)?)
    }

    pub fn members(&self) -> impl Iterator<Item = Member<'m>> + use<'m> {
        self.members_where(|_| true)
    }

    /// The members that include the bit at `offset`. In a union there are several.
    pub fn members_at(&self, offset: u64) -> impl Iterator<Item = Member<'m>> + use<'m> {
        self.members_where(move |node| {
            node.offset() <= offset && (node.bits() == 0 || offset - node.offset() < node.bits())
        })
    }

    fn members_where<F: Fn(&DebugNode) -> bool>(
        &self,
        wanted: F,
    ) -> impl Iterator<Item = Member<'m>> + use<'m, F> {
        let is_field = |node: &DebugNode| {
            matches!(node.tag(), dwarf::MEMBER | dwarf::INHERITANCE) && !node.is_static_member()
        };
        self.node.elements().filter(is_field).filter(wanted).filter_map(|node| {
            Some(Member {
                name: node.name(),
                ctype: Self::of(node)?,
                offset: node.offset(),
                bits: node.bits(),
            })
        })
    }

    pub fn enumerators(&self) -> impl Iterator<Item = DebugNode<'m>> + use<'m> {
        (self.class() == Class::Enum).then(|| self.node.elements()).into_iter().flatten()
    }

    pub fn enumerator(&self, number: i64) -> Option<Cow<'m, str>> {
        let mask = u64::MAX >> (64 - self.bits().clamp(1, 64));
        self.enumerators().find(|each| (each.number() ^ number) as u64 & mask == 0).map(|each| {
            match self.node.is_scoped() {
                true => format!("{}::{}", self.node.name(), each.name()).into(),
                false => each.name(),
            }
        })
    }
}

impl<'m> Records<'m> {
    pub fn new(module: &Module<'m>) -> Self {
        let mut records = FxHashMap::<_, Vec<_>>::default();
        let mut text_pointer = None;
        for ctype in module.debug_types().filter_map(CType::new) {
            if ctype.pointee().is_some_and(|target| target.is_text()) {
                text_pointer = Some(ctype);
            }
            if ctype.class() == Class::Record && ctype.bits() > 0 && !ctype.name().is_empty() {
                records.entry(ctype.name()).or_default().push(ctype);
            }
        }
        Self { by_name: records, text_pointer }
    }

    pub fn find(&self, name: &str, bits: u64) -> Option<CType<'m>> {
        self.by_name.get(name)?.iter().find(|record| record.bits() == bits).copied()
    }
}

/// The tag or typedef name from which clang made a struct type's name, as in `struct.node.2`.
pub fn record_name(of: Type<'_>) -> Option<&str> {
    let name = of.struct_name()?.split('.').nth(1)?;
    name.rsplit("::").next().filter(|name| *name != "anon")
}
