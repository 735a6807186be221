//! A function's points while they are being found, and the hooks that will log them.

use culprit_format::trace::Measure;
use culprit_format::trace::table::{Action, Input, Point, Style};
use rustc_hash::FxHashMap;

use super::locals::Locals;
use super::vocabulary::Vocabulary;
use crate::llvm::{Location, Type, Value};
use crate::source::{Expression, Source};

/// Where a hook goes, in terms of the original function.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Anchor<'m> {
    Before(Value<'m>),
    After(Value<'m>),
}

/// How a hook computes one word of its record.
#[derive(Clone)]
pub enum Word<'m> {
    Number(u64),
    Of(Value<'m>),
    /// An integer, with its sign.
    Signed(Value<'m>),
    /// One field of a pair.
    Field(Value<'m>, u32),
    /// The number of the value that a phi chose.
    Choice(Value<'m>),
    /// The pointer at an offset from an address.
    PointerAt(Value<'m>, u64),
    /// Tells this call of the function from others on the stack.
    Frame,
    Sum(Box<[Word<'m>; 2]>),
    Product(Box<[Word<'m>; 2]>),
    /// The smaller of two, without a sign.
    Least(Box<[Word<'m>; 2]>),
    /// 1 if the first is greater, with a sign, and otherwise 0.
    Exceeds(Box<[Word<'m>; 2]>),
    Measured(Measure, Box<[Word<'m>; 3]>),
}

pub struct Hook<'m> {
    pub point: u32,
    pub anchor: Anchor<'m>,
    pub words: [Word<'m>; 2],
    /// Whether `b` is filled in after the instruction, which may fault and must be logged first.
    pub is_completed: bool,
}

pub struct Draft<'a, 'm> {
    pub source: &'a Source<'a, 'm>,
    pub vocabulary: &'a mut Vocabulary<'m>,
    pub locals: Locals<'m>,
    pub points: Vec<Point>,
    pub hooks: Vec<Hook<'m>>,
    /// The point that stands for an instruction's value, or for one part of it.
    pub makers: FxHashMap<(Value<'m>, u32), u32>,
    /// The node and source location of the points that are being added.
    pub node: u32,
    pub location: Option<Location<'m>>,
}

/// Until the points are counted, the registers of locals start here.
pub const FIRST_LOCAL: u32 = 1 << 31;

impl<'m> Word<'m> {
    pub const NONE: Self = Self::Number(0);

    pub fn plus(self, other: Self) -> Self {
        Self::Sum(Box::new([self, other]))
    }

    pub fn times(self, other: Self) -> Self {
        Self::Product(Box::new([self, other]))
    }

    pub fn minus(self, other: Self) -> Self {
        self.plus(other.times(Self::Number(u64::MAX)))
    }

    pub fn measured(self, measure: Measure) -> Self {
        Self::Measured(measure, Box::new([self, Self::NONE, Self::Number(u64::MAX)]))
    }
}

impl<'m> Draft<'_, 'm> {
    /// Adds a point, and returns its number.
    pub fn add(
        &mut self,
        action: Action,
        inputs: Vec<Input>,
        anchor: Anchor<'m>,
        words: [Word<'m>; 2],
    ) -> u32 {
        let point = self.points.len() as u32;
        self.points.push(Point {
            action,
            position: self.vocabulary.position(self.location),
            node: self.node,
            text: 0,
            style: Style::Unknown,
            place: 0,
            is_copy: false,
            inputs,
        });
        self.hooks.push(Hook { point, anchor, words, is_completed: false });
        point
    }

    pub fn last(&mut self) -> &mut Point {
        self.points.last_mut().expect("a point has been added")
    }

    pub fn name_last(&mut self, text: &str) {
        self.last().text = self.vocabulary.text(text);
    }

    /// Words the last point as an expression, whose value has the type `of`.
    pub fn describe_last(&mut self, expression: &Expression<'m>, of: Type<'m>) {
        if !expression.text.is_unknown() {
            self.name_last(expression.text.as_str());
        }
        let style = self.vocabulary.style(self.source.module, of, expression.ctype);
        self.last().style = match style {
            Style::Signed { .. } if expression.unsigned => Style::Unsigned,
            _ => style,
        };
    }

    /// The parts in which a trace follows a value, each with its type and its offset in bytes. A
    /// small struct travels in two registers, which must not be confused.
    pub fn parts(&self, of: Type<'m>) -> Vec<(Type<'m>, u64)> {
        let field = |index| self.source.module.field_of(of, index);
        match (field(0), field(1), field(2)) {
            (Some(first), Some(second), None) => vec![first, (second.0, second.1 / 8)],
            _ => vec![(of, 0)],
        }
    }

    pub fn part_word(&self, value: Value<'m>, part: u32) -> Word<'m> {
        if self.parts(value.type_of()).len() > 1 {
            Word::Field(value, part)
        } else {
            Word::Of(value)
        }
    }
}
