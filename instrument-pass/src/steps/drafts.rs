//! Decides which instructions are steps, and what each one does.

use culprit_format::sites::{Action, Role};
use rustc_hash::{FxHashMap, FxHashSet};

use super::places::Places;
use crate::flow::Node;
use crate::libc;
use crate::llvm::{Location, Operation, Value};
use crate::sites::{Candidate, Operand};
use crate::source::{CType, Class, Source};

/// A step whose reads have not been traced yet.
pub struct Draft<'m> {
    pub key: Key<'m>,
    pub node: usize,
    /// It happens when this instruction runs.
    pub at: Value<'m>,
    pub location: Location<'m>,
    pub action: Action,
    /// The values that it uses.
    pub inputs: Vec<Value<'m>>,
    /// The memory that it reads other than through those.
    pub reads: Vec<String>,
    pub writes: Vec<String>,
}

/// What a step is about. A site with the same key is the step's own.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Key<'m> {
    pub subject: Operand<'m>,
    pub aspect: Aspect,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Aspect {
    /// The instruction itself: a store, a call, a return.
    Effect,
    Condition,
    Dereference,
    Index,
    Divisor,
    Argument,
}

impl<'m> Key<'m> {
    pub fn of_site(site: &Candidate<'m>) -> Option<Self> {
        let aspect = match site.role {
            Role::Entry | Role::Passage => return None,
            Role::Condition => Aspect::Condition,
            Role::Dereference => Aspect::Dereference,
            Role::Index => Aspect::Index,
            Role::Divisor => Aspect::Divisor,
            Role::Argument => Aspect::Argument,
            Role::Result | Role::Assignment | Role::Returned => Aspect::Effect,
        };
        Some(Self { subject: site.subject, aspect })
    }

    fn effect(instruction: Value<'m>) -> Self {
        Self { subject: Operand::whole(instruction), aspect: Aspect::Effect }
    }

    /// Of the call that this is the key of.
    pub fn argument(self, index: u32) -> Self {
        Self { subject: Operand { of: self.subject.of, index }, aspect: Aspect::Argument }
    }
}

struct Drafter<'a, 'm> {
    source: &'a Source<'a, 'm>,
    places: &'a Places<'a, 'm>,
    node: usize,
}

/// In the order of the code, on the lines that `includes` accepts.
pub fn collect<'m>(
    source: &Source<'_, 'm>,
    places: &Places<'_, 'm>,
    sites: &[Candidate<'m>],
    includes: &mut dyn FnMut(Location<'m>) -> bool,
) -> Vec<Draft<'m>> {
    let mut sites_at = FxHashMap::<_, Vec<_>>::default();
    for site in sites {
        sites_at.entry(site.subject.of).or_default().push(site);
    }
    let mut drafts = Vec::new();
    for (index, node) in source.flow.nodes.iter().enumerate() {
        let drafter = Drafter { source, places, node: index };
        let mut found = Vec::new();
        for instruction in node.written() {
            let sites = sites_at.get(&instruction).map_or(&[][..], Vec::as_slice);
            found.extend(sites.iter().filter_map(|site| drafter.access(site)));
            drafter.effect(instruction, &mut found);
            found.extend(sites.iter().filter_map(|site| drafter.condition(site)));
        }
        // An index has two sites, and a `return` ends in a jump.
        found.dedup_by(|later, earlier| {
            later.key == earlier.key
                || (later.action == Action::Jump && earlier.action == Action::Return)
        });
        drafter.cover_other_lines(node, &mut found);
        found.sort_by_key(|draft| source.flow.order(draft.at));
        drafts.extend(found.into_iter().filter(|draft| includes(draft.location)));
    }
    drafts
}

impl<'m> Drafter<'_, 'm> {
    fn draft(
        &self,
        key: Key<'m>,
        location: Location<'m>,
        action: Action,
        inputs: Vec<Value<'m>>,
    ) -> Draft<'m> {
        Draft {
            key,
            node: self.node,
            at: key.subject.of,
            location,
            action,
            inputs,
            reads: vec![],
            writes: vec![],
        }
    }

    fn access(&self, site: &Candidate<'m>) -> Option<Draft<'m>> {
        let inputs = match site.role {
            Role::Dereference => vec![site.subject.value().root()],
            Role::Divisor => vec![site.subject.value()],
            Role::Index => site.subject.of.operands().collect(),
            _ => return None,
        };
        Some(self.draft(Key::of_site(site)?, site.location, Action::Access, inputs))
    }

    fn condition(&self, site: &Candidate<'m>) -> Option<Draft<'m>> {
        let key = Key::of_site(site).filter(|_| site.role == Role::Condition)?;
        Some(self.draft(key, site.location, Action::Condition, vec![site.subject.of]))
    }

    fn effect(&self, instruction: Value<'m>, found: &mut Vec<Draft<'m>>) {
        if let Operation::Local { count, .. } = instruction.operation() {
            return found.extend(self.declaration(instruction, count));
        }
        let Some(location) = instruction.location() else { return };
        let step = |action, inputs| self.draft(Key::effect(instruction), location, action, inputs);
        if let Some(value) = self.source.returned(instruction) {
            let location = instruction.return_location(value).unwrap_or(location);
            return found.push(Draft { location, ..step(Action::Return, vec![value]) });
        }
        match instruction.operation() {
            // Reads see through the compiler's own locals.
            Operation::Store { address, .. }
                if self.source.is_temporary(address)
                    && self.source.definitions.follows(address) => {}
            Operation::Store { value, address } => {
                let value = value.bit_field_write().map_or(value, |(_, new)| new);
                found.push(self.assignment(
                    step(Action::Access, vec![value, address]),
                    address,
                    value.is_constant(),
                ));
            }
            Operation::Update { address } => {
                let draft = self.assignment(
                    step(Action::Access, instruction.operands().collect()),
                    address,
                    false,
                );
                found.push(Draft { reads: draft.writes.clone(), ..draft });
            }
            Operation::Call { .. } => self.call(instruction, location, found),
            Operation::Jump if self.source.flow.is_written_jump(instruction) => {
                found.push(step(Action::Jump, vec![]))
            }
            _ => {}
        }
    }

    fn declaration(&self, local: Value<'m>, count: Value<'m>) -> Option<Draft<'m>> {
        let variable = self.source.variable(local)?;
        CType::of(variable).filter(|ctype| ctype.class() == Class::Array)?;
        let action = Action::Declare { target: variable.name().into_owned() };
        let draft = self.draft(Key::effect(local), variable.location()?, action, vec![count]);
        Some(if count.is_constant() {
            Draft { at: self.source.flow.start(), ..draft }
        } else {
            draft
        })
    }

    fn assignment(&self, draft: Draft<'m>, address: Value<'m>, constant: bool) -> Draft<'m> {
        let target = self.source.accessed(draft.at);
        let writes = if self.source.definitions.follows(address) {
            vec![]
        } else {
            self.places.of(&target, address)
        };
        Draft {
            action: Action::Assign { target: target.text.to_string(), constant },
            writes,
            ..draft
        }
    }

    fn call(&self, call: Value<'m>, location: Location<'m>, found: &mut Vec<Draft<'m>>) {
        // An intrinsic with a result is an operator.
        if !call.is_real_call() && call.users().next().is_some() {
            return;
        }
        let callee = self.source.callee_name(call);
        let copied = callee
            .as_deref()
            .and_then(libc::memory_operands)
            .filter(|_| call.arguments().count() >= 3);
        if let Some(assignment) = copied.and_then(|_| self.whole_assignment(call, location)) {
            return found.push(assignment);
        }

        let key = Key::effect(call);
        let pointer = callee.is_none().then(|| call.operand(call.operand_count() - 1));
        let mut step = self.draft(key, location, Action::Access, pointer.into_iter().collect());
        let signature = self.source.signature(call);
        for (index, argument) in
            call.arguments().enumerate().take(if copied.is_some() { 3 } else { usize::MAX })
        {
            let contents = if argument.is_pointer() {
                self.places.passed(argument, copied.is_some())
            } else {
                vec![]
            };
            let is_read_only = index >= call.fixed_argument_count()
                && callee.as_deref().is_some_and(|name| name.contains("printf"))
                || callee.as_deref().is_some_and(|name| libc::only_reads(name, index))
                || signature
                    .and_then(|signature| signature.parameter(index))
                    .is_some_and(|ctype| ctype.points_to_const());
            if !is_read_only && !contents.is_empty() {
                step.writes.extend(contents.iter().cloned());
                step.reads.extend(
                    callee.as_deref().map(|callee| Places::behind_parameter(callee, index)),
                );
            }
            let location = argument.unpromoted().location().unwrap_or(location);
            found.push(Draft {
                reads: contents,
                ..self.draft(key.argument(index as u32), location, Action::Argument, vec![argument])
            });
        }
        found.push(Draft { action: Action::Call { callee, arguments: vec![] }, ..step });
    }

    /// Clang assigns structs, and initializes them and arrays, with `memcpy` and `memset`.
    fn whole_assignment(&self, call: Value<'m>, location: Location<'m>) -> Option<Draft<'m>> {
        let [to, from, size] = [0, 1, 2].map(|index| call.operand(index));
        let (target, bytes) = (self.source.object(to), size.integer()? as u64);
        target.ctype.filter(|ctype| ctype.bits() / 8 == bytes && !to.is_named("arraydecay"))?;
        let constant = from.integer().is_some() || from.constant_contents().is_some();
        let action = Action::Assign { target: target.text.to_string(), constant };
        Some(Draft {
            reads: if from.is_pointer() { self.places.passed(from, true) } else { vec![] },
            writes: self.places.passed(to, true),
            ..self.draft(Key::effect(call), location, action, vec![to, from])
        })
    }

    /// Gives a step to each line that holds only part of a longer expression.
    fn cover_other_lines(&self, node: &Node<'m>, found: &mut Vec<Draft<'m>>) {
        let line = |location: Location<'m>| (location.file, location.line);
        let mut covered: FxHashSet<_> = found.iter().map(|draft| line(draft.location)).collect();
        // Backwards, so that the step is for as much of the line as possible.
        for instruction in node.written().collect::<Vec<_>>().into_iter().rev() {
            let computes = match instruction.operation() {
                Operation::Load { address } => !self.source.is_temporary(address),
                operation => matches!(operation, Operation::Binary { .. }),
            };
            if let Some(location) = instruction
                .location()
                .filter(|location| computes && covered.insert(line(*location)))
            {
                found.push(self.draft(
                    Key::effect(instruction),
                    location,
                    Action::Access,
                    vec![instruction],
                ));
            }
        }
    }
}
