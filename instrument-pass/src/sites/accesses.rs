//! Sites for the checks that the user did not write: at a dereference, an index and a division.

use culprit_format::sites::{Kind, Relation, Role, Shape, Test};

use super::candidate::{Candidate, Operand, Watch, before_checks};
use crate::flow::Node;
use crate::libc;
use crate::llvm::{Cast, Layout, Operation, Operator, Value};
use crate::source::{Expression, Source, Text};

/// Finds each pointer's first dereference along a path with no joins. Later ones cannot be null.
pub struct Dereferences<'a, 'm> {
    source: &'a Source<'a, 'm>,
    followed: Vec<Followed<'m>>,
    /// What had been followed at the end of each earlier node.
    at_exits: Vec<Vec<Followed<'m>>>,
    has_started: bool,
}

#[derive(Clone)]
struct Followed<'m> {
    text: Text,
    /// The local that holds it, if it is not in a field or reached through another pointer.
    local: Option<Value<'m>>,
}

impl<'a, 'm> Dereferences<'a, 'm> {
    pub fn new(source: &'a Source<'a, 'm>) -> Self {
        Self { source, followed: vec![], at_exits: vec![], has_started: false }
    }

    /// Must be called for each node in order.
    pub fn enter(&mut self, node: &Node<'m>) {
        if std::mem::replace(&mut self.has_started, true) {
            self.at_exits.push(std::mem::take(&mut self.followed));
        }
        if let Some(inherited) = node.sole_entry().and_then(|edge| self.at_exits.get(edge.from)) {
            self.followed = inherited.clone();
        }
    }

    pub fn at(&mut self, instruction: Value<'m>) -> Vec<Candidate<'m>> {
        let operands = match instruction.operation() {
            Operation::Load { .. } | Operation::Update { .. } => 0..1,
            Operation::Store { .. } => 1..2,
            Operation::Call { .. } => match self.source.callee_name(instruction) {
                Some(name) => {
                    0..libc::memory_operands(&name)
                        .unwrap_or(0)
                        .min(instruction.arguments().count()) as u32
                }
                None => instruction.operand_count() - 1..instruction.operand_count(),
            },
            _ => return vec![],
        };
        let sites =
            operands.filter_map(|index| self.site(Operand { of: instruction, index })).collect();
        self.forget_changed(instruction);
        sites
    }

    fn site(&mut self, subject: Operand<'m>) -> Option<Candidate<'m>> {
        let pointer = subject.value().root();
        if !may_be_null(pointer) {
            return None;
        }
        let (location, named) = (subject.of.location()?, self.source.expression(pointer));
        let (shape, text) = (null_test(self.source, &named)?, named.text);
        let local = match pointer.operation() {
            Operation::Load { address } if self.source.definitions.stores_to(address).is_some() => {
                Some(address)
            }
            _ => None,
        };
        if self.followed.iter().any(|seen| seen.text == text && seen.local == local) {
            return None;
        }
        // Two calls, or two expressions that were cut short, may read alike and still differ.
        if !text.as_str().contains('(') && !text.as_str().contains("...") {
            self.followed.push(Followed { text: text.clone(), local });
        }
        let before = before_checks(self.source, pointer, subject.of);
        Some(Candidate {
            subject,
            location,
            kind: Kind::Null,
            role: Role::Dereference,
            shape,
            before,
            watch: Watch::Zero(pointer),
        })
    }

    fn forget_changed(&mut self, instruction: Value<'m>) {
        match instruction.operation() {
            Operation::Store { value, address } => {
                let may_redirect = value.is_pointer() || self.source.variable(address).is_some();
                let is_step = matches!(value.operation(), Operation::Offset { base, .. }
                    if matches!(base.operation(), Operation::Load { address: from } if from == address));
                self.followed.retain(|seen| match seen.local {
                    Some(local) => local != address || is_step,
                    None => !may_redirect && !seen.text.as_str().contains('['),
                });
            }
            Operation::Call { .. } | Operation::Update { .. }
                if instruction.unwrapped() == instruction =>
            {
                self.followed.retain(|seen| seen.local.is_some());
            }
            _ => {}
        }
    }
}

/// Whether a pointer comes from somewhere that could have held null.
pub fn may_be_null(pointer: Value) -> bool {
    let is_computed = matches!(
        pointer.operation(),
        Operation::Load { .. } | Operation::Call { .. } | Operation::Phi | Operation::Select { .. }
    );
    let is_compilers = pointer.is_virtual_table()
        || pointer.is_virtual_table_entry()
        || pointer.follows_iterator();
    is_computed && pointer.is_pointer() && !pointer.is_library_data() && !is_compilers
}

/// `None` for a pointer that has no name, or that the user does not know to be one.
pub fn null_test(source: &Source, pointer: &Expression) -> Option<Shape> {
    let is_closure = source.is_cxx
        && pointer.text.as_str() == "this"
        && pointer.ctype.and_then(|it| it.pointee()).is_some_and(|class| class.name().is_empty());
    let is_written = !pointer.text.is_unknown() && pointer.text.referent().is_none() && !is_closure;
    is_written.then(|| {
        let (left, right) = (pointer.text.compared(), source.null().to_string());
        Shape::Test(Test::Relation { left, relation: Relation::Equal, right })
    })
}

/// The variable index of `a[i]` or `p + i`, before it is widened.
pub fn index_of(address: Value<'_>) -> Option<Operand<'_>> {
    let Operation::Offset { .. } = address.operation() else { return None };
    let mut index = Operand { of: address, index: address.operand_count() - 1 };
    if index.value().is_named("idx.neg") {
        index = Operand { of: index.value(), index: 1 };
    }
    (index.index > 0
        && !index.value().is_constant()
        && !address.is_library_data()
        && !address.is_va_arg())
    .then_some(index)
}

/// An operand before C's promotions, and whether the last of them says that it is signed.
pub fn unpromoted(mut operand: Operand<'_>) -> (Operand<'_>, Option<bool>) {
    let mut signed = None;
    while let Operation::Cast { cast: cast @ (Cast::SignExtend | Cast::ZeroExtend), .. } =
        operand.value().operation()
    {
        if operand.value().is_named("bf.cast") || operand.value().users().nth(1).is_some() {
            break;
        }
        (operand, signed) = (Operand::whole(operand.value()), Some(cast == Cast::SignExtend));
    }
    (operand, signed)
}

/// An index against the length of its array.
pub fn index_limit<'m>(source: &Source<'_, 'm>, address: Value<'m>) -> Option<Candidate<'m>> {
    let (index, signed) = unpromoted(index_of(address)?);
    let (limit, value) = (array_length(source, address)?, index.value());
    let expression = source.expression(value);
    value.bits().filter(|bits| (2..=64).contains(bits) && !expression.text.is_unknown())?;
    Some(Candidate {
        subject: Operand::whole(address),
        location: address.location()?,
        kind: Kind::Bounds,
        role: Role::Index,
        shape: Shape::Comparison {
            left: expression.text.compared(),
            right: source.expression(limit).text.compared(),
            written: None,
        },
        before: before_checks(source, value, index.of),
        watch: Watch::Limit { value, limit, signed: signed.unwrap_or(!expression.unsigned) },
    })
}

fn array_length<'m>(source: &Source<'_, 'm>, address: Value<'m>) -> Option<Value<'m>> {
    let Operation::Offset { stride, base } = address.operation() else { return None };
    match (stride.layout(), address.operand_count(), base.operation()) {
        // A last member of length 0 or 1 stands for an array of any length.
        (Layout::Array { length, .. }, 3, _) => {
            let is_flexible = length == 0
                || (length == 1 && matches!(base.operation(), Operation::Offset { .. }));
            (!is_flexible).then(|| source.module.word(length))
        }
        (_, 2, Operation::Local { contents, count })
            if contents == stride && base.is_named("vla") && address.is_named("arrayidx") =>
        {
            source.object(base).ctype?.element()?.element().is_none().then_some(count)
        }
        _ => None,
    }
}

/// Whether an integer division or remainder is by zero.
pub fn divisor<'m>(source: &Source<'_, 'm>, division: Value<'m>) -> Option<Candidate<'m>> {
    let Operation::Binary { operator, right, .. } = division.operation() else { return None };
    let divides = matches!(operator, Operator::Divide { .. } | Operator::Remainder { .. });
    right.bits().filter(|_| divides && !right.is_constant())?;
    let text = Some(source.expression(right).text).filter(|text| !text.is_unknown())?;
    Some(Candidate {
        subject: Operand { of: division, index: 1 },
        location: division.location()?,
        kind: Kind::Branch,
        role: Role::Divisor,
        shape: Shape::Test(Test::Relation {
            left: text.compared(),
            relation: Relation::Equal,
            right: "0".to_owned(),
        }),
        before: before_checks(source, right, division),
        watch: Watch::Zero(right),
    })
}
