//! Traces a step's operands back to other steps, parameters and memory.

use culprit_format::sites::Source as Read;
use rustc_hash::{FxHashMap, FxHashSet};

use super::drafts::{Aspect, Draft};
use super::places::{PlaceNames, Places};
use crate::llvm::{Block, Operation, Value};
use crate::source::Source;

pub struct Tracer<'a, 'm> {
    source: &'a Source<'a, 'm>,
    places: &'a Places<'a, 'm>,
    drafts: &'a [Draft<'m>],
    /// The step of a store, call or declaration, or of a line that is part of an expression.
    effects: FxHashMap<Value<'m>, u32>,
    conditions: FxHashMap<Value<'m>, u32>,
}

impl<'a, 'm> Tracer<'a, 'm> {
    pub fn new(
        source: &'a Source<'a, 'm>,
        places: &'a Places<'a, 'm>,
        drafts: &'a [Draft<'m>],
    ) -> Self {
        let with = |aspect| {
            let steps = drafts.iter().zip(0..).filter(|(draft, _)| draft.key.aspect == aspect);
            steps.map(|(draft, index)| (draft.key.subject.of, index)).collect()
        };
        Self {
            source,
            places,
            drafts,
            effects: with(Aspect::Effect),
            conditions: with(Aspect::Condition),
        }
    }

    pub fn reads(&self, step: u32, names: &mut PlaceNames) -> Vec<Read> {
        let draft = &self.drafts[step as usize];
        let mut reads: Vec<_> =
            draft.reads.iter().map(|place| Read::Memory(names.index(place))).collect();
        let (mut pending, mut seen) = (draft.inputs.clone(), FxHashSet::default());
        while let Some(value) = pending.pop() {
            if !seen.insert(value) {
                continue;
            }
            match self.step_for(value, step) {
                Some(earlier) => reads.push(Read::Step(earlier)),
                None => self.expand(value, names, &mut reads, &mut pending),
            }
        }
        reads
    }

    /// The condition steps that make up a truth value: itself, or each side of its `&&` and `||`.
    pub fn conditions_in(&self, value: Value<'m>) -> Vec<u32> {
        let (mut steps, mut pending) = (Vec::new(), vec![value]);
        let mut seen = FxHashSet::default();
        while let Some(value) = pending.pop() {
            let value = value.bare_condition().0;
            if let Some(step) = self.conditions.get(&value) {
                steps.push(*step);
            } else if matches!(value.operation(), Operation::Phi) && seen.insert(value) {
                pending.extend(self.merged(value));
            }
        }
        steps
    }

    /// The step that produced a value, which comes before the step that `reader` is.
    fn step_for(&self, value: Value<'m>, reader: u32) -> Option<u32> {
        let earlier =
            |steps: &FxHashMap<_, u32>, key| steps.get(&key).copied().filter(|step| *step < reader);
        let assignment =
            self.source.assignment_of(value).and_then(|store| earlier(&self.effects, store));
        assignment
            .or_else(|| earlier(&self.conditions, value))
            .or_else(|| earlier(&self.effects, value))
    }

    fn expand(
        &self,
        value: Value<'m>,
        names: &mut PlaceNames,
        reads: &mut Vec<Read>,
        pending: &mut Vec<Value<'m>>,
    ) {
        let mut read_memory = |places: Vec<String>| {
            reads.extend(places.iter().map(|place| Read::Memory(names.index(place))))
        };
        if let Some(field) = value.bit_field_read() {
            read_memory(self.places.of(&self.source.bit_field(field), field.address));
            return pending.push(field.address);
        }
        match value.operation() {
            Operation::Parameter => reads.extend(
                self.source.parameter_index(value).map(|index| Read::Parameter(index as u32)),
            ),
            Operation::Load { address } => {
                if let Some(stores) = self.source.definitions.reaching(value) {
                    for store in stores {
                        match self.effects.get(store) {
                            Some(step) => reads.push(Read::Step(*step)),
                            None => pending.push(store.operand(0)),
                        }
                    }
                    return;
                }
                read_memory(self.places.of(&self.source.accessed(value), address));
                pending.push(address);
                if matches!(address.operation(), Operation::Local { .. }) {
                    pending.extend(address.users().filter_map(passed_value));
                }
            }
            Operation::Phi => pending.extend(self.merged(value)),
            Operation::Switch { subject } => pending.push(subject),
            _ if value.is_instruction() => pending.extend(value.operands()),
            _ => {}
        }
    }

    /// A phi's values, and the conditions that choose between them.
    fn merged(&self, phi: Value<'m>) -> impl Iterator<Item = Value<'m>> {
        let condition = |branch: Value<'m>| match branch.operation() {
            Operation::Branch { condition } => Some(condition),
            _ => None,
        };
        let chooser = move |from: Block<'m>| {
            condition(from.terminator()).or_else(|| condition(self.source.flow.sole_entry(from)?.0))
        };
        phi.incoming().flat_map(move |(value, from)| [Some(value), chooser(from)]).flatten()
    }
}

/// What a store saves, if it is the one that gives a parameter its first value.
fn passed_value(store: Value<'_>) -> Option<Value<'_>> {
    match store.operation() {
        Operation::Store { value, .. } if store.location().is_none() => Some(value),
        _ => None,
    }
}
