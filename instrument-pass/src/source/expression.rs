//! The expression that computes a value.

use culprit_format::sites::Relation;

use super::ctype::{CType, Class};
use super::function::Source;
use super::names::function_name;
use super::object::Object;
use super::text::{Precedence, Text};
use crate::libc;
use crate::llvm::{Block, Cast, Domain, Operation, Operator, Value};

/// Masks above this read better in hexadecimal.
const LARGEST_DECIMAL_MASK: i64 = 255;

#[derive(Clone)]
pub struct Expression<'m> {
    pub text: Text,
    /// Known for variables, fields and results, and kept through promotions.
    pub ctype: Option<CType<'m>>,
    /// Whether its bits are to be read without a sign.
    pub unsigned: bool,
    /// Whether it is an integer made from an address, and so differs from run to run.
    pub is_address: bool,
}

impl<'m> Expression<'m> {
    pub fn plain(text: Text) -> Self {
        Self::typed(text, None)
    }

    pub fn typed(text: Text, ctype: Option<CType<'m>>) -> Self {
        let unsigned = ctype.is_some_and(|ctype| ctype.is_unsigned());
        Self { text, ctype, unsigned, is_address: ctype.is_some_and(|ctype| ctype.holds_address) }
    }

    pub fn unknown() -> Self {
        Self::plain(Text::unknown())
    }

    pub fn class(&self) -> Option<Class> {
        self.ctype.map(|ctype| ctype.class())
    }

    /// A constant that this expression is compared with, as the user would have written it.
    /// The flag tells whether it is a symbol, which has no meaningful order.
    pub fn literal(&self, constant: Value<'m>, unsigned: bool) -> Option<(Text, bool)> {
        let number = constant.integer()?;
        if let Some(name) = self.ctype.and_then(|ctype| ctype.enumerator(number)) {
            return Some((Text::atom(name), true));
        }
        let is_character = match u8::try_from(number) {
            Ok(0) => self.ctype.is_some_and(|ctype| ctype.is_text()),
            Ok(b'\t' | b'\n' | b'\r' | b' '..=b'~') => self.class() == Some(Class::Character),
            _ => false,
        };
        Some(if is_character {
            (Text::character(number as u8), true)
        } else {
            (numeral(constant, number, unsigned), false)
        })
    }
}

impl<'m> From<Object<'m>> for Expression<'m> {
    fn from(object: Object<'m>) -> Self {
        let is_reference = object.ctype.is_some_and(|ctype| ctype.is_reference());
        Self::typed(
            if is_reference { object.text.referred_to() } else { object.text },
            object.ctype,
        )
    }
}

impl<'m> Source<'_, 'm> {
    pub fn expression(&self, value: Value<'m>) -> Expression<'m> {
        let value = value.unwrapped();
        let describe = || match self.assignment_of(value) {
            Some(store) => self.accessed(store).into(),
            None => self.computation(value),
        };
        self.nested(describe).unwrap_or_else(Expression::unknown)
    }

    /// Both sides of a comparison, a constant in the terms of the other side.
    pub fn sides(&self, left: Value<'m>, right: Value<'m>, domain: Domain) -> [Expression<'m>; 2] {
        let mut sides = [self.expression(left), self.expression(right)];
        for (constant, own, other) in [(left, 0, 1), (right, 1, 0)] {
            if let Some((text, _)) =
                sides[other].literal(constant, domain == Domain::Unsigned || sides[other].unsigned)
            {
                sides[own].text = text;
            }
        }
        sides
    }

    /// Ignores any assignment that the value is also part of.
    pub fn computation(&self, value: Value<'m>) -> Expression<'m> {
        if let Some(field) = value.bit_field_read().filter(|_| !value.is_named("bf.load")) {
            return self.bit_field(field).into();
        }
        match value.operation() {
            Operation::Integer(number) if value.bits() == Some(1) => {
                Expression::plain(Text::atom((number & 1).to_string()))
            }
            Operation::Integer(number) => Expression::plain(numeral(value, number, false)),
            Operation::Real(number) => Expression::plain(real_numeral(number)),
            Operation::Null => Expression::plain(self.null()),
            Operation::Function => Expression::plain(Text::atom(function_name(value))),
            Operation::Global { .. } | Operation::Local { .. } | Operation::Offset { .. } => {
                let object = self.object(value);
                let address = object.address();
                let may_bind = self.is_cxx && object.pointer.is_none() && address != object.text;
                Expression::plain(if may_bind { object.text.referred_to() } else { address })
            }
            Operation::Load { address } if self.is_temporary(address) => self.temporary(address),
            Operation::Load { address } => {
                self.table_lookup(address).unwrap_or_else(|| self.loaded(value))
            }
            Operation::Binary { operator, left, right } => {
                self.binary(value, operator, left, right)
            }
            Operation::Negate(operand) => {
                Expression::plain(self.expression(operand).text.prefixed("-"))
            }
            Operation::Cast { cast, operand } => self.cast(cast, operand),
            Operation::Compare { relation: Some(relation), domain, left, right } => {
                let [left, right] = self.sides(left, right, domain);
                let is_implicit =
                    relation == Relation::NotEqual && value.is_named_any(&["tobool", "loadedv"]);
                if is_implicit {
                    left
                } else {
                    Expression::plain(left.text.related(relation, &right.text))
                }
            }
            Operation::Select { condition, then, otherwise } => {
                self.choice(self.expression(condition).text, then, otherwise)
            }
            Operation::Phi => self.merge(value).unwrap_or_else(Expression::unknown),
            Operation::Extract { aggregate } => {
                self.checked_arithmetic(aggregate).unwrap_or_else(Expression::unknown)
            }
            Operation::Call { .. } if value.calls_intrinsic(&["llvm.fmuladd"]) => {
                let [a, b, c] = [0, 1, 2].map(|index| self.expression(value.operand(index)).text);
                Expression::plain(
                    a.arithmetic(Operator::Multiply, &b).arithmetic(Operator::Add, &c),
                )
            }
            Operation::Call { .. } => self.call(value),
            Operation::Update { .. } => self.accessed(value).into(),
            _ => Expression::unknown(),
        }
    }

    fn loaded(&self, load: Value<'m>) -> Expression<'m> {
        let loaded = Expression::from(self.accessed(load));
        // A lambda keeps `this` in a member.
        let is_this = self.is_cxx && matches!(loaded.text.as_str(), "this" | "__this");
        if is_this { Expression { text: self.this(), ..loaded } } else { loaded }
    }

    /// A statement expression or an atomic passes its value through a local with no name.
    fn temporary(&self, address: Value<'m>) -> Expression<'m> {
        let stored = |user: Value<'m>| match user.operation() {
            Operation::Store { value, address: target } if target == address => {
                self.flow.order(user).map(|_| value)
            }
            _ => None,
        };
        match address.users().filter_map(stored).collect::<Vec<_>>()[..] {
            [value] => self.expression(value),
            _ => Expression::unknown(),
        }
    }

    /// The libc function that returns the table which `address` is an element of.
    fn table_function(&self, address: Value<'m>) -> Option<String> {
        let Operation::Load { address: table } = address.root().operation() else { return None };
        self.callee_name(table).filter(|name| name.starts_with("__ctype_"))
    }

    /// glibc's `tolower` and `toupper` macros.
    fn table_lookup(&self, address: Value<'m>) -> Option<Expression<'m>> {
        let table = self.table_function(address)?;
        let function =
            ["tolower", "toupper"].into_iter().find(|function| table.contains(function))?;
        Some(Expression::plain(Text::atom(format!("{function}(...)"))))
    }

    /// glibc's `isdigit` and its kin.
    fn character_test(&self, entry: Value<'m>, mask: Value<'m>) -> Option<Expression<'m>> {
        let Operation::Load { address } = entry.unpromoted().operation() else { return None };
        self.table_function(address)?;
        Some(Expression::plain(Text::atom(format!(
            "{}(...)",
            libc::character_class(mask.integer()?)?
        ))))
    }

    fn cast(&self, cast: Cast, operand: Value<'m>) -> Expression<'m> {
        let inner = self.expression(operand);
        match cast {
            Cast::ZeroExtend | Cast::SignExtend => Expression { unsigned: false, ..inner },
            Cast::Truncate => inner,
            Cast::PointerToInteger => {
                Expression { is_address: true, ..Expression::plain(inner.text) }
            }
            Cast::Other => Expression::plain(inner.text),
        }
    }

    fn binary(
        &self,
        value: Value<'m>,
        operator: Operator,
        left: Value<'m>,
        right: Value<'m>,
    ) -> Expression<'m> {
        let prefixed = |symbol, operand| {
            let operand = self.expression(operand);
            Expression { text: operand.text.prefixed(symbol), ctype: None, ..operand }
        };
        match (operator, left.integer(), right.integer()) {
            (Operator::Divide { .. }, ..) if value.is_named("sub.ptr.div") => {
                return self.expression(left);
            }
            (Operator::Xor, _, Some(-1)) => {
                return prefixed(if value.bits() == Some(1) { "!" } else { "~" }, left);
            }
            (Operator::Subtract, Some(0), _) => return prefixed("-", right),
            _ => {}
        }
        if let Some(test) = self.character_test(left, right).filter(|_| operator == Operator::And) {
            return test;
        }
        let is_bitwise = matches!(operator, Operator::And | Operator::Or | Operator::Xor);
        let operand = |operand: Value<'m>| match operand.integer() {
            Some(mask) if is_bitwise => Expression::plain(mask_numeral(operand, mask)),
            _ => self.expression(operand),
        };
        let (left, right) = (operand(left), operand(right));
        let unsigned = match operator {
            Operator::Divide { unsigned }
            | Operator::Remainder { unsigned }
            | Operator::ShiftRight { unsigned } => unsigned,
            Operator::ShiftLeft => left.unsigned,
            _ => !value.is_signed_arithmetic() && (left.unsigned || right.unsigned),
        };
        let is_difference = operator == Operator::Subtract && left.is_address && right.is_address;
        let is_address = !is_difference && (left.is_address || right.is_address);
        Expression {
            text: left.text.arithmetic(operator, &right.text),
            ctype: None,
            unsigned,
            is_address,
        }
    }

    /// UBSan turns `a + b` into an intrinsic that also reports overflow.
    fn checked_arithmetic(&self, call: Value<'m>) -> Option<Expression<'m>> {
        let name = call.intrinsic().filter(|name| name.contains(".with.overflow"))?;
        let operators =
            [("add.", Operator::Add), ("sub.", Operator::Subtract), ("mul.", Operator::Multiply)];
        let (_, operator) = operators.into_iter().find(|(part, _)| name.contains(part))?;
        call.is_instrumentation()
            .then(|| self.binary(call, operator, call.operand(0), call.operand(1)))
    }

    fn choice(&self, condition: Text, then: Value<'m>, otherwise: Value<'m>) -> Expression<'m> {
        let (then, otherwise) = (self.expression(then), self.expression(otherwise));
        Expression {
            text: condition.choice(&then.text, &otherwise.text),
            ctype: then.ctype.or(otherwise.ctype),
            unsigned: then.unsigned || otherwise.unsigned,
            is_address: then.is_address || otherwise.is_address,
        }
    }

    /// The phi that ends `?:`, `&&` or `||`.
    fn merge(&self, phi: Value<'m>) -> Option<Expression<'m>> {
        let block = phi.block()?.value();
        let incoming: Vec<_> = phi.incoming().collect();
        if let (true, [(then, from), (otherwise, _)]) = (block.is_named("cond.end"), &incoming[..])
        {
            let branch = self.flow.sole_entry(*from);
            let condition = branch.and_then(|(branch, edge)| self.condition_for(branch, edge == 0));
            return Some(self.choice(condition.unwrap_or_else(Text::unknown), *then, *otherwise));
        }
        let is_and = block.is_named("land.end");
        let (symbol, precedence) =
            if is_and { ("&&", Precedence::LogicalAnd) } else { ("||", Precedence::LogicalOr) };
        let ((last, _), earlier) =
            incoming.split_last().filter(|_| is_and || block.is_named("lor.end"))?;
        let left = match earlier {
            [(_, from)] => self.short_circuit(*from, phi.block()?, is_and),
            _ => None,
        };
        Some(Expression::plain(left.unwrap_or_else(Text::unknown).infix(
            symbol,
            precedence,
            &self.expression(*last).text,
        )))
    }

    fn short_circuit(&self, from: Block<'m>, end: Block<'m>, is_and: bool) -> Option<Text> {
        let ends_when_true = from.terminator().successors().next()? == end;
        self.condition_for(from.terminator(), ends_when_true != is_and)
    }

    fn condition_for(&self, branch: Value<'m>, holds: bool) -> Option<Text> {
        let Operation::Branch { condition } = branch.operation() else { return None };
        let text = self.expression(condition).text;
        Some(if holds { text } else { text.prefixed("!") })
    }
}

fn without_sign(constant: Value, number: i64) -> u64 {
    number as u64 & (u64::MAX >> (64 - constant.bits().unwrap_or(64)))
}

fn numeral(constant: Value, number: i64, unsigned: bool) -> Text {
    Text::atom(if unsigned && number < 0 {
        format!("{:#x}", without_sign(constant, number))
    } else {
        number.to_string()
    })
}

fn mask_numeral(constant: Value, mask: i64) -> Text {
    match mask {
        0..=LARGEST_DECIMAL_MASK => Text::atom(mask.to_string()),
        ..0 if !mask <= i64::from(u16::MAX) => mask_numeral(constant, !mask).prefixed("~"),
        _ => Text::atom(format!("{:#x}", without_sign(constant, mask))),
    }
}

/// A `float` has been widened, and would print with digits that nobody wrote.
fn real_numeral(number: f64) -> Text {
    let narrow = number as f32;
    Text::atom(if f64::from(narrow) == number {
        format!("{narrow:?}")
    } else {
        format!("{number:?}")
    })
}
