//! Sites for what the user wrote to be true or false, and for `switch`.

use culprit_format::sites::{Kind, Profile, Relation, Role, Shape, Test};
use rustc_hash::FxHashMap;

use super::bounds::Bounds;
use super::candidate::{Candidate, Operand, Watch};
use crate::llvm::{Domain, Location, Operation, Operator, Value};
use crate::source::{Class, Expression, Source, Text};

pub struct Conditions<'a, 'm> {
    source: &'a Source<'a, 'm>,
    profile: Profile,
    bounds: Bounds<'a, 'm>,
    /// The truth values that branches, `?:`, `&&` and `||` depend on.
    tested: FxHashMap<Value<'m>, Use<'m>>,
}

#[derive(Clone, Copy)]
struct Use<'m> {
    /// The source has `!` before it.
    negated: bool,
    location: Option<Location<'m>>,
}

/// How a condition is to be recorded.
struct Reading {
    kind: Kind,
    test: Test,
    negated: bool,
    /// Whether less, equal and greater are worth telling apart, and if so whether they are signed.
    order: Option<bool>,
}

impl<'a, 'm> Conditions<'a, 'm> {
    pub fn new(source: &'a Source<'a, 'm>, profile: Profile) -> Self {
        let mut tested = FxHashMap::default();
        let mut note = |condition: Value<'m>, swapped: bool, user: Value<'m>| {
            let (bare, negated) = condition.bare_condition();
            tested
                .entry(bare)
                .or_insert(Use { negated: negated != swapped, location: user.location() });
        };
        for user in source.flow.instructions() {
            match user.operation() {
                Operation::Branch { condition } if user.is_written_choice() => {
                    note(condition, user.has_swapped_targets(), user)
                }
                Operation::Select { condition, .. } if user.is_named("cond") => {
                    note(condition, false, user)
                }
                Operation::Phi
                    if user.block().is_some_and(|block| {
                        block.value().is_named_any(&["land.end", "lor.end"])
                    }) =>
                {
                    user.incoming().for_each(|(value, from)| note(value, false, from.terminator()));
                }
                // As in `return a < b`.
                Operation::Compare { .. }
                    if user.is_named("cmp") && user.bare_condition().0 == user =>
                {
                    note(user, false, user)
                }
                _ => {}
            }
        }
        Self { source, profile, bounds: Bounds::new(source), tested }
    }

    pub fn at(&self, instruction: Value<'m>) -> Option<Candidate<'m>> {
        match instruction.operation() {
            Operation::Switch { subject } => self.switch(instruction, subject),
            // Each side of `&&` has its own site, and `__builtin_constant_p` is no condition.
            Operation::Phi => None,
            Operation::Call { .. } if instruction.calls_intrinsic(&["llvm.is.constant"]) => None,
            _ if instruction.bits() == Some(1) => {
                self.condition(instruction, *self.tested.get(&instruction)?)
            }
            _ => None,
        }
    }

    fn condition(&self, value: Value<'m>, usage: Use<'m>) -> Option<Candidate<'m>> {
        let Reading { kind, test, negated, order } = self.read(value, usage.negated);
        let users = value.users().collect();
        let (shape, watch) = match (test, order) {
            (Test::Relation { left, relation, right }, Some(signed))
                if self.profile == Profile::Full =>
            {
                (
                    Shape::Comparison { left, right, written: Some(relation) },
                    Watch::Sides { signed, users },
                )
            }
            (test, _) => (Shape::Test(test), Watch::Truth { negated, users }),
        };
        let location = value.location().or(usage.location)?;
        Some(Candidate {
            subject: Operand::whole(value),
            location,
            kind,
            role: Role::Condition,
            shape,
            before: value.point_after()?,
            watch,
        })
    }

    fn read(&self, value: Value<'m>, negated: bool) -> Reading {
        let Operation::Compare { relation: Some(relation), domain, left, right } =
            value.operation()
        else {
            return truth(&self.source.computation(value).text, negated);
        };
        let sides = self.source.sides(left, right, domain);
        let is_written = !value.is_named_any(&["tobool", "loadedv"]);
        let is_equality = matches!(relation, Relation::Equal | Relation::NotEqual);
        if !is_written
            && (sides[0].class() == Some(Class::Bool)
                || left.unpromoted().is_named_any(&["land.ext", "lor.ext"]))
        {
            return truth(&sides[0].text, negated != (relation == Relation::Equal));
        }
        // With NaN, the opposite of `a < b` is not `a >= b`.
        if domain == Domain::Real && !is_equality {
            return truth(&self.source.computation(value).text, false);
        }

        let is_symbol = |constant: Value<'m>, other: &Expression<'m>| {
            other.literal(constant, false).is_some_and(|(_, is_symbol)| is_symbol)
        };
        let has_symbol = is_symbol(left, &sides[1]) || is_symbol(right, &sides[0]);
        let unsigned = sides.iter().any(|side| side.unsigned);
        let order = match domain {
            Domain::Signed => Some(true),
            Domain::Unsigned => Some(false),
            Domain::Bits if is_written && !has_symbol && are_quantities([left, right], &sides) => {
                Some(!unsigned)
            }
            Domain::Bits | Domain::Real => None,
        };
        let kind = if [left, right].iter().any(|side| matches!(side.operation(), Operation::Null)) {
            Kind::Null
        } else if order.is_some() && !has_symbol && self.bounds.is_check(value, is_equality) {
            Kind::Bounds
        } else {
            Kind::Branch
        };
        let negated = negated && !is_written;
        let relation = if negated { relation.negated() } else { relation };
        let [left, right] = sides.map(|side| side.text.compared());
        Reading { kind, test: Test::Relation { left, relation, right }, negated, order }
    }

    fn switch(&self, switch: Value<'m>, subject: Value<'m>) -> Option<Candidate<'m>> {
        // Probes go on the edges. Clang's own output has no phi there to bring up to date.
        let has_phi = switch
            .successors()
            .filter_map(|target| target.instructions().next())
            .any(|first| matches!(first.operation(), Operation::Phi));
        if has_phi || !switch.is_written_choice() || switch.cases().next().is_none() {
            return None;
        }
        let subject = self.source.expression(subject);
        let label = |case| {
            subject
                .literal(case, subject.unsigned)
                .map_or_else(Text::unknown, |(text, _)| text)
                .to_string()
        };
        Some(Candidate {
            subject: Operand::whole(switch),
            location: switch.location()?,
            kind: Kind::Branch,
            role: Role::Condition,
            shape: Shape::Switch {
                subject: subject.text.compared(),
                cases: switch.cases().map(label).collect(),
            },
            before: switch,
            watch: Watch::Cases,
        })
    }
}

fn truth(text: &Text, negated: bool) -> Reading {
    let (plain, opposite) = (text.to_string(), format!("!{}", text.negatable()));
    let (holds, fails) = if negated { (opposite, plain) } else { (plain, opposite) };
    Reading { kind: Kind::Branch, test: Test::Truth { holds, fails }, negated, order: None }
}

/// Whether the sides of `==` are amounts, of which one can be the greater, and not flags or codes.
fn are_quantities(values: [Value; 2], sides: &[Expression; 2]) -> bool {
    let is_quantity = |value: Value, side: &Expression| {
        let is_mask = matches!(
            value.unpromoted().operation(),
            Operation::Binary { operator: Operator::And | Operator::Or | Operator::Xor, .. }
        );
        let is_code = matches!(side.class(), Some(Class::Enum | Class::Bool))
            || side.ctype.is_some_and(|ctype| ctype.is_text());
        value.unpromoted().bits().is_some_and(|bits| bits > 1)
            && !is_mask
            && !is_code
            && !side.is_address
    };
    // Nothing unsigned is less than zero, so `!=` already says all there is.
    let is_emptiness = sides.iter().any(|side| side.unsigned)
        && values.iter().any(|value| value.integer() == Some(0));
    !is_emptiness && values.into_iter().zip(sides).all(|(value, side)| is_quantity(value, side))
}
