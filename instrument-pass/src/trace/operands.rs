//! Finds the registers from which an operand was computed.

use culprit_format::trace::table::{Action, Input, Role, Source};

use super::draft::{Anchor, Draft, FIRST_LOCAL, Word};
use crate::llvm::{Operation, Value};

/// The search for one operand's inputs.
struct Search<'m> {
    /// The instruction at which the inputs will be read.
    user: Value<'m>,
    inputs: Vec<Input>,
    seen: Vec<(Value<'m>, Role)>,
}

impl<'m> Draft<'_, 'm> {
    pub fn inputs(&mut self, value: Value<'m>, role: Role, user: Value<'m>) -> Vec<Input> {
        self.part_inputs(value, None, role, user)
    }

    pub fn part_inputs(
        &mut self,
        value: Value<'m>,
        part: Option<u32>,
        role: Role,
        user: Value<'m>,
    ) -> Vec<Input> {
        let mut search = Search { user, inputs: Vec::new(), seen: Vec::new() };
        self.collect(value, part, role, &mut search);
        search.inputs
    }

    /// Whether a value is some point's, local's or parameter's, at most converted.
    pub fn is_copy(&self, value: Value<'m>) -> bool {
        let value = value.unwrapped();
        match value.operation() {
            Operation::Cast { operand, .. } | Operation::Extract { aggregate: operand } => {
                self.is_copy(operand)
            }
            Operation::Load { .. } | Operation::Parameter => true,
            _ => self.makers.contains_key(&(value, 0)),
        }
    }

    fn collect(
        &mut self,
        value: Value<'m>,
        part: Option<u32>,
        role: Role,
        search: &mut Search<'m>,
    ) {
        let value = value.unwrapped();
        if value.is_constant() || (part.is_none() && search.seen.contains(&(value, role))) {
            return;
        }
        search.seen.push((value, role));
        let mut found = |source| {
            let input = Input { source, role };
            if !search.inputs.contains(&input) {
                search.inputs.push(input);
            }
        };
        if let Some(first) = self.makers.get(&(value, 0)) {
            let second = self.makers.get(&(value, 1));
            let wanted = match part {
                Some(0) => [Some(first), None],
                Some(_) => [second.or(Some(first)), None],
                None => [Some(first), second],
            };
            return wanted.into_iter().flatten().for_each(|point| found(Source::Register(*point)));
        }
        match value.operation() {
            Operation::Parameter => {
                let index = self.source.parameter_index(value).expect("the function's own");
                found(Source::Parameter(index as u32));
            }
            Operation::Load { address } => {
                if let Some(local) = self.locals.scalar(address) {
                    found(Source::Register(self.register_of_read(value, local, search.user)));
                }
            }
            Operation::Offset { base, .. } if role == Role::Address => {
                self.collect(base, None, role, search);
                for index in value.operands().skip(1) {
                    self.collect(index, None, Role::Extent, search);
                }
            }
            Operation::Extract { aggregate } => {
                self.collect(aggregate, value.extracted_field(), role, search);
            }
            Operation::Local { .. } | Operation::Phi => {}
            _ if value.is_instruction() => {
                value.operands().for_each(|operand| self.collect(operand, None, role, search));
            }
            _ => {}
        }
    }

    /// The local's own register, unless it may change before the value is used, as in `a[i++]`.
    fn register_of_read(&mut self, read: Value<'m>, local: u32, user: Value<'m>) -> u32 {
        let address = read.operand(0);
        let writes = |each: &Value<'m>| matches!(each.operation(), Operation::Store { address: target, .. } if target == address);
        let mut following = std::iter::successors(read.next(), |each| each.next());
        let is_unchanged = following.find(|each| *each == user || writes(each)) == Some(user)
            || (read.block() != user.block() && address.users().filter(writes).nth(1).is_none());
        if is_unchanged {
            return FIRST_LOCAL + local;
        }
        let inputs =
            vec![Input { source: Source::Register(FIRST_LOCAL + local), role: Role::Value }];
        let point = self.add(Action::Keep, inputs, Anchor::Before(read), [Word::NONE; 2]);
        self.makers.insert((read, 0), point);
        point
    }
}
