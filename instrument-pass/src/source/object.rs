//! The object that an address designates: a variable, a field, an element or `*p`.
//!
//! IR has no instruction for a union's member, a global's first field or a cast. So an object keeps
//! the type that it is known to have, and is narrowed to the part that fits each use.

use culprit_format::sites::short_cxx_name;

use super::ctype::{CType, Class, Member, record_name};
use super::function::Source;
use super::text::Text;
use crate::idioms::BitField;
use crate::llvm::{Layout, Operation, Operator, Type, Value};

#[derive(Clone)]
pub struct Object<'m> {
    pub text: Text,
    pub ctype: Option<CType<'m>>,
    /// `record.member`, for a member or an element of one.
    pub field: Option<String>,
    /// `p`, when the object is `*p`.
    pub pointer: Option<Text>,
    /// The size, which for a bit-field is not its type's.
    bits: u64,
    /// How far into the object the address lies, until a use tells which part is meant.
    offset: u64,
}

/// What a use expects to find at an address.
#[derive(Clone, Copy)]
enum Wanted<'m> {
    Integer {
        bits: u64,
    },
    Real {
        bits: u64,
    },
    /// In a union, a pointer to a record of this name is preferred.
    Pointer {
        to: Option<&'m str>,
    },
    Array {
        bits: u64,
    },
    Record {
        name: Option<&'m str>,
        bits: u64,
    },
}

impl<'m> Object<'m> {
    fn new(text: Text, ctype: Option<CType<'m>>) -> Self {
        Self {
            text,
            ctype,
            field: None,
            pointer: None,
            bits: ctype.map_or(0, |ctype| ctype.bits()),
            offset: 0,
        }
    }

    fn behind(pointer: Text, ctype: Option<CType<'m>>) -> Self {
        match pointer.referent() {
            Some(object) => Self::new(object.clone(), ctype),
            None => {
                Self { pointer: Some(pointer.clone()), ..Self::new(pointer.prefixed("*"), ctype) }
            }
        }
    }

    pub fn class(&self) -> Option<Class> {
        self.ctype.map(|ctype| ctype.class())
    }

    /// As a pointer: `&x`, or for an array just its name.
    pub fn address(&self) -> Text {
        match &self.pointer {
            Some(pointer) => pointer.clone(),
            None if self.class() == Some(Class::Array) => self.text.clone(),
            None => self.text.prefixed("&"),
        }
    }

    fn retyped(&self, ctype: Option<CType<'m>>) -> Self {
        Self { ctype, bits: ctype.map_or(0, |ctype| ctype.bits()), offset: 0, ..self.clone() }
    }

    fn named_member(&self, owner: &str, name: &str, ctype: Option<CType<'m>>) -> Self {
        let text = match &self.pointer {
            Some(pointer) => pointer.arrow(name),
            None => self.text.suffixed(format_args!(".{name}")),
        };
        let owner = if owner.is_empty() {
            self.field.as_deref().unwrap_or(self.text.as_str())
        } else {
            owner
        };
        Self { field: Some(format!("{owner}.{name}")), ..Self::new(text, ctype) }
    }

    pub fn member(&self, member: &Member<'m>) -> Self {
        let owner = self.ctype.map(|ctype| ctype.name()).unwrap_or_default();
        if member.name.is_empty() {
            let field = Some(owner.into_owned())
                .filter(|owner| !owner.is_empty())
                .or_else(|| self.field.clone());
            return Self { field, ..self.retyped(Some(member.ctype)) };
        }
        Self { bits: member.bits, ..self.named_member(&owner, &member.name, Some(member.ctype)) }
    }

    fn element(&self, index: &Text) -> Self {
        let element = self.ctype.and_then(|ctype| ctype.element());
        Self { field: self.field.clone(), ..Self::new(self.text.subscripted(index), element) }
    }

    fn fits(&self, wanted: Wanted<'m>) -> bool {
        let Some(ctype) = self.ctype else { return false };
        match (wanted, ctype.class()) {
            (
                Wanted::Integer { bits },
                Class::Bool | Class::Character | Class::Integer | Class::Enum,
            )
            | (Wanted::Real { bits }, Class::Real)
            | (Wanted::Array { bits }, Class::Array) => bits == self.bits,
            (Wanted::Pointer { to }, Class::Pointer) => {
                to.is_none_or(|name| ctype.pointee().is_some_and(|target| target.name() == name))
            }
            (Wanted::Record { name, bits }, Class::Record) => {
                bits == self.bits && name.is_none_or(|name| ctype.name() == name)
            }
            _ => false,
        }
    }

    /// The outermost part at `offset` that fits, which may be the whole.
    fn part(&self, offset: u64, wanted: Wanted<'m>) -> Option<Self> {
        if offset == 0 && self.fits(wanted) {
            Some(self.clone())
        } else {
            self.inner_part(offset, wanted)
        }
    }

    fn inner_part(&self, offset: u64, wanted: Wanted<'m>) -> Option<Self> {
        let ctype = self.ctype?;
        match ctype.class() {
            Class::Record => ctype
                .members_at(offset)
                .find_map(|member| self.member(&member).part(offset - member.offset, wanted)),
            Class::Array => {
                let stride = Some(ctype.element()?.bits()).filter(|bits| *bits > 0)?;
                self.element(&Text::atom((offset / stride).to_string()))
                    .part(offset % stride, wanted)
            }
            _ => None,
        }
    }
}

impl<'m> Source<'_, 'm> {
    pub fn object(&self, address: Value<'m>) -> Object<'m> {
        let unknown = || Object::new(Text::unknown(), None);
        let address = address.unwrapped();
        if let Some(variable) = self.variable(address) {
            return Object::new(Text::atom(variable.name()), CType::of(variable));
        }
        match address.operation() {
            Operation::Local { .. } | Operation::Parameter => unknown(),
            Operation::Global { contents } => self.global(address, contents),
            Operation::Offset { stride, base } => {
                self.nested(|| self.offset_object(address, stride, base)).unwrap_or_else(unknown)
            }
            Operation::Call { .. }
                if self.callee_name(address).is_some_and(|name| name == "__errno_location") =>
            {
                Object::new(Text::atom("errno"), None)
            }
            _ => {
                let pointer = self.expression(address);
                Object::behind(pointer.text, pointer.ctype.and_then(|ctype| ctype.pointee()))
            }
        }
    }

    /// What a load reads or a store writes.
    pub fn accessed(&self, access: Value<'m>) -> Object<'m> {
        let (address, value) = match access.operation() {
            Operation::Store { value, address } => (address, value),
            Operation::Update { address } => (address, access.operand(1)),
            _ => (access.operand(0), access),
        };
        if let Some((field, _)) = value.bit_field_write() {
            return self.bit_field(field);
        }
        let object = self.object(address);
        let used_as = |user: Value<'m>| match user.operation() {
            Operation::Offset { stride, .. } => record_name(stride),
            _ => None,
        };
        let is_ambiguous = value.is_pointer() && object.class() == Some(Class::Record);
        let to = is_ambiguous.then(|| access.users().find_map(used_as)).flatten();
        let preferred = to.and_then(|_| object.part(object.offset, Wanted::Pointer { to }));
        preferred.unwrap_or_else(|| self.narrowed(object, value.type_of()))
    }

    pub fn bit_field(&self, field: BitField<'m>) -> Object<'m> {
        let object = self.object(field.address);
        object
            .part(object.offset + field.offset, Wanted::Integer { bits: field.width })
            .unwrap_or(object)
    }

    fn global(&self, address: Value<'m>, contents: Type<'m>) -> Object<'m> {
        if let Some(bytes) = address.string_literal() {
            return Object::behind(Text::string(bytes), None);
        }
        match address.debug_node().filter(|variable| !variable.name().is_empty()) {
            Some(variable) => Object::new(Text::atom(variable.name()), CType::of(variable)),
            None => {
                let name = short_cxx_name(&address.name()).unwrap_or_else(|| address.name().into());
                Object::new(Text::atom(name), self.record_type(contents))
            }
        }
    }

    fn record_type(&self, of: Type<'m>) -> Option<CType<'m>> {
        self.records.find(record_name(of)?, self.module.bits_of(of))
    }

    fn wanted(&self, of: Type<'m>) -> Wanted<'m> {
        let bits = self.module.bits_of(of);
        match of.layout() {
            Layout::Integer { .. } => Wanted::Integer { bits },
            Layout::Real => Wanted::Real { bits },
            Layout::Pointer => Wanted::Pointer { to: None },
            Layout::Array { .. } | Layout::Other => Wanted::Array { bits },
            Layout::Struct => Wanted::Record { name: record_name(of), bits },
        }
    }

    /// The part of an object that is used as `of`. If none fits, there was a cast.
    fn narrowed(&self, object: Object<'m>, of: Type<'m>) -> Object<'m> {
        let cast = || object.retyped(self.record_type(of));
        object.part(object.offset, self.wanted(of)).unwrap_or_else(cast)
    }

    fn offset_object(&self, address: Value<'m>, stride: Type<'m>, base: Value<'m>) -> Object<'m> {
        let mut indices = address.operands().skip(1);
        let Some(first) = indices.next() else { return self.object(base) };
        let mut object = self.object(base);
        // In C++ a base class other than the first is also reached by a number of bytes.
        let is_within = address.is_constant()
            || self.is_cxx
                && object.class() == Some(Class::Record)
                && stride.layout() != Layout::Struct;
        let bytes = first
            .integer()
            .filter(|bytes| *bytes >= 0 && is_within && self.module.bits_of(stride) == 8);
        if let Some(bytes) = bytes {
            object.offset += 8 * bytes as u64;
            return object;
        }
        if address.operand_count() == 2 {
            return self.stepped(address, object, stride, first);
        }
        object = self.narrowed(object, stride);
        let mut current = stride;
        for index in indices {
            let field =
                index.integer().and_then(|index| self.module.field_of(current, index as u32));
            (object, current) = match (current.layout(), field) {
                // An array that decays to a pointer keeps its name.
                (Layout::Array { .. }, _) if address.is_named("arraydecay") => return object,
                (Layout::Array { element, .. }, _) => {
                    let object = object.element(&self.expression(index).text);
                    (
                        if object.ctype.is_some() {
                            object
                        } else {
                            object.retyped(self.record_type(element))
                        },
                        element,
                    )
                }
                (_, Some((field, offset))) => {
                    (self.field(object, address, current, field, offset), field)
                }
                _ => break,
            };
        }
        object
    }

    /// `p[i]` or `*(p + i)`.
    fn stepped(
        &self,
        address: Value<'m>,
        base: Object<'m>,
        stride: Type<'m>,
        index: Value<'m>,
    ) -> Object<'m> {
        let bits = self.module.bits_of(stride);
        let element = base
            .ctype
            .map(|ctype| ctype.element().filter(|_| ctype.bits() != bits).unwrap_or(ctype));
        let ctype =
            element.filter(|ctype| ctype.bits() == bits).or_else(|| self.record_type(stride));
        let is_subscript = address.is_named("arrayidx");
        let pointer = if is_subscript && base.pointer.is_none() && base.ctype.is_none() {
            base.text.clone()
        } else {
            base.address()
        };
        let object = if is_subscript {
            Object::new(pointer.subscripted(&self.expression(index).text), ctype)
        } else {
            let (operator, distance) = match (index.operation(), index.integer()) {
                (Operation::Binary { right, .. }, _) if index.is_named("idx.neg") => {
                    (Operator::Subtract, self.expression(right).text)
                }
                (_, Some(number @ ..0)) => {
                    (Operator::Subtract, Text::atom(number.unsigned_abs().to_string()))
                }
                _ => (Operator::Add, self.expression(index).text),
            };
            Object::behind(pointer.arithmetic(operator, &distance), ctype)
        };
        Object { field: base.field, ..object }
    }

    fn field(
        &self,
        object: Object<'m>,
        address: Value<'m>,
        record: Type<'m>,
        field: Type<'m>,
        offset: u64,
    ) -> Object<'m> {
        if object.ctype.is_some() {
            // No member fits the storage that bit-fields share. The access will tell which is meant.
            return object
                .inner_part(offset, self.wanted(field))
                .unwrap_or(Object { offset, ..object });
        }
        let name = address.name();
        let name = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
        let name =
            if name.is_empty() { format!("field_at_{}", offset / 8) } else { name.to_owned() };
        object.named_member(record_name(record).unwrap_or_default(), &name, self.record_type(field))
    }
}
