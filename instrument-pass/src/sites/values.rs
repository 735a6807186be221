//! Sites for values: the sign or nullness of a result, and the range of what is assigned, passed,
//! returned or used as an index.

use culprit_format::sites::{Kind, Profile, Relation, Role, Shape, Test};

use super::accesses::{index_of, may_be_null, null_test, unpromoted};
use super::candidate::{Candidate, Operand, Watch, before_checks};
use crate::llvm::{Cast, Layout, Location, Operation, Value};
use crate::source::{Class, Expression, Source};

pub fn result<'m>(
    source: &Source<'_, 'm>,
    call: Value<'m>,
    profile: Profile,
) -> Option<Candidate<'m>> {
    if !call.is_real_call() || !(call.is_pointer() || call.bits().is_some_and(|bits| bits <= 64)) {
        return None;
    }
    let is_copy = source.memory_operands(call).is_some();
    // Shipped code may rely on tail calls, which a probe after the call would prevent.
    let is_tail =
        profile == Profile::Light && call.users().any(|user| source.returned(user).is_some());
    let result = source.call(call);
    if is_copy || is_tail || result.text.is_unknown() || is_packed_record(call, &result) {
        return None;
    }

    // In C++ most conditions are calls, and each has a site as that.
    let is_tested = |user: Value| {
        matches!(user.operation(), Operation::Branch { .. }) || user.bits() == Some(1)
    };
    if source.is_cxx && call.bits() == Some(1) && call.users().any(is_tested) {
        return None;
    }

    let (left, right) = (result.text.compared(), "0".to_owned());
    let (shape, watch) = if call.is_pointer() {
        (null_test(source, &result).filter(|_| may_be_null(call))?, Watch::Zero(call))
    } else if call.bits() == Some(1) {
        let (holds, fails) = (result.text.prefixed("!").to_string(), result.text.to_string());
        (Shape::Test(Test::Truth { holds, fails }), Watch::Zero(call))
    } else if result.unsigned || is_zero_extended(call) {
        (Shape::Test(Test::Relation { left, relation: Relation::Equal, right }), Watch::Zero(call))
    } else {
        (
            Shape::Comparison { left, right, written: None },
            Watch::Limit { value: call, limit: source.module.word(0), signed: true },
        )
    };
    Some(Candidate {
        subject: Operand::whole(call),
        location: call.location()?,
        kind: Kind::Return,
        role: Role::Result,
        shape,
        before: call.point_after()?,
        watch,
    })
}

/// Without the callee's type, only the way a narrow result is widened tells that it has no sign.
fn is_zero_extended(call: Value) -> bool {
    call.users()
        .any(|user| matches!(user.operation(), Operation::Cast { cast: Cast::ZeroExtend, .. }))
}

/// A small struct travels in a register, where it looks like a number.
fn is_packed_record<'m>(value: Value<'m>, expression: &Expression<'m>) -> bool {
    let is_record = |address: Value<'m>| {
        address.name().starts_with("coerce.dive")
            || address.is_named("tmp.coerce")
            || matches!(address.operation(), Operation::Local { contents, .. } if contents.layout() == Layout::Struct)
            || matches!(address.operation(), Operation::Offset { stride, .. } if stride.layout() == Layout::Struct && stride.struct_name().is_none())
    };
    let is_unpacked = |user: Value<'m>| matches!(user.operation(), Operation::Store { address, .. } if is_record(address));
    expression.class() == Some(Class::Record)
        || matches!(value.operation(), Operation::Load { address } if is_record(address))
        || (value.is_real_call() && value.users().any(is_unpacked))
}

pub fn index<'m>(source: &Source<'_, 'm>, address: Value<'m>) -> Option<Candidate<'m>> {
    let (operand, signed) = unpromoted(index_of(address)?);
    let site = range(
        source,
        Role::Index,
        address.location()?,
        operand,
        source.expression(operand.value()),
        signed,
    )?;
    Some(Candidate { subject: Operand::whole(address), ..site })
}

/// What is passed for `...` is left out: it is nearly always something to print.
pub fn arguments<'m>(source: &Source<'_, 'm>, call: Value<'m>) -> Vec<Candidate<'m>> {
    let Operation::Call { callee } = call.operation() else { return vec![] };
    let is_copy = source.memory_operands(call).is_some();
    let is_assembly = matches!(callee.operation(), Operation::Other);
    if is_assembly || !(is_copy || call.is_real_call()) {
        return vec![];
    }
    let argument = |index| {
        let subject = Operand { of: call, index };
        let (operand, signed) = unpromoted(subject);
        let value = Some(operand.value())
            .filter(|value| value.bits().is_some() && value.is_instruction())?;
        let location = value.unwrapped().location().or(call.location())?;
        Some(Candidate {
            subject,
            ..range(source, Role::Argument, location, operand, source.expression(value), signed)?
        })
    };
    // `memset` takes an `int` where its intrinsic takes a byte, so of these only the size counts.
    let first = if is_copy { 2 } else { 0 };
    (first..call.fixed_argument_count() as u32).filter_map(argument).collect()
}

pub fn assignment<'m>(source: &Source<'_, 'm>, store: Value<'m>) -> Option<Candidate<'m>> {
    let Operation::Store { value, address } = store.operation() else { return None };
    let location = store.location()?;
    if value.is_constant()
        || source.is_temporary(address)
        || value.bit_field_write().is_some()
        || store.is_va_arg()
    {
        return None;
    }
    let (target, assigned) =
        (Expression::from(source.accessed(store)), source.computation(value.unwrapped()));
    if is_packed_record(value, &assigned) {
        return None;
    }
    if value.is_pointer() {
        return nullness(source, Role::Assignment, location, store, &target);
    }
    let signed = !if target.ctype.is_some() { target.unsigned } else { assigned.unsigned };
    let target = Expression { is_address: target.is_address || assigned.is_address, ..target };
    range(source, Role::Assignment, location, Operand::whole(store), target, Some(signed))
}

pub fn returned<'m>(source: &Source<'_, 'm>, statement: Value<'m>) -> Option<Candidate<'m>> {
    let value = source.returned(statement).filter(|value| !value.is_constant())?;
    let (location, expression) = (statement.return_location(value)?, source.expression(value));
    if is_packed_record(value, &expression) {
        return None;
    }
    if value.is_pointer() {
        // The call's own site says the same.
        return nullness(source, Role::Returned, location, statement, &expression)
            .filter(|_| !value.is_real_call());
    }
    let declared = source.result_type();
    range(
        source,
        Role::Returned,
        location,
        Operand::whole(statement),
        expression,
        declared.map(|result| !result.is_unsigned()),
    )
}

/// Whether the pointer that `user` stores or returns is null.
fn nullness<'m>(
    source: &Source<'_, 'm>,
    role: Role,
    location: Location<'m>,
    user: Value<'m>,
    named: &Expression<'m>,
) -> Option<Candidate<'m>> {
    let pointer = user.operand(0);
    let shape = null_test(source, named).filter(|_| !pointer.is_this())?;
    may_be_null(pointer.unwrapped()).then(|| Candidate {
        subject: Operand::whole(user),
        location,
        kind: Kind::Null,
        role,
        shape,
        before: user,
        watch: Watch::Zero(pointer),
    })
}

fn range<'m>(
    source: &Source<'_, 'm>,
    role: Role,
    location: Location<'m>,
    operand: Operand<'m>,
    named: Expression<'m>,
    signed: Option<bool>,
) -> Option<Candidate<'m>> {
    let value = operand.value();
    // A truth value has a site as a condition, if it needs one.
    let is_number = value.is_instruction()
        && value.bits().is_some_and(|bits| bits <= 64)
        && value.unpromoted().bits() > Some(1);
    if !is_number
        || named.is_address
        || named.text.is_unknown()
        || named.class() == Some(Class::Bool)
        || is_packed_record(value, &named)
    {
        return None;
    }
    let before =
        if role == Role::Index { before_checks(source, value, operand.of) } else { operand.of };
    // In `if ((n = f()) > 0)` the comparison must see what was stored.
    let order = |instruction| source.flow.order(instruction);
    let follows = |user: &Value<'m>| {
        let is_near = *user == operand.of
            || (user.block() == before.block() && order(*user) >= order(before));
        is_near && !matches!(user.operation(), Operation::Phi)
    };
    let signed = signed.unwrap_or(!named.unsigned);
    Some(Candidate {
        subject: operand,
        location,
        kind: Kind::Value,
        role,
        shape: Shape::Value { text: named.text.compared(), signed },
        before,
        watch: Watch::Range { operand, signed, users: value.users().filter(follows).collect() },
    })
}
