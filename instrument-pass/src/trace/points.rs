//! Chooses a function's points: its reads and writes of memory, assignments, branches and returns.

use culprit_format::sites::Position;
use culprit_format::trace::table::{
    self, Access, Action, Input, Local, Node, Point, Role, Source as Origin, Style,
};
use rustc_hash::FxHashMap;

use super::draft::{Anchor, Draft, FIRST_LOCAL, Hook, Word};
use super::locals::Locals;
use super::vocabulary::Vocabulary;
use crate::idioms::BitField;
use crate::llvm::{Operation, Operator, Type, Value};
use crate::source::{Expression, Object, Source, function_name};

pub fn draft<'a, 'm>(
    source: &'a Source<'a, 'm>,
    vocabulary: &'a mut Vocabulary<'m>,
) -> (table::Function, Vec<Hook<'m>>) {
    let mut draft = Draft {
        source,
        vocabulary,
        locals: Locals::new(source.function),
        points: Vec::new(),
        hooks: Vec::new(),
        makers: FxHashMap::default(),
        node: 0,
        location: source.function.value().debug_node().and_then(|node| node.location()),
    };
    draft.entry();
    for node in in_dominance_order(source) {
        draft.node = node as u32;
        for instruction in source.flow.nodes[node].instructions.iter().copied() {
            draft.location = instruction.location();
            draft.instruction(instruction);
        }
    }
    draft.finish()
}

/// Reverse postorder, in which a value is made before it is used.
fn in_dominance_order(source: &Source) -> Vec<usize> {
    let nodes = &source.flow.nodes;
    let (mut order, mut seen) = (Vec::new(), vec![false; nodes.len()]);
    let mut path = vec![(0, 0)];
    seen[0] = true;
    while let Some((node, visited)) = path.pop() {
        let Some(&next) = nodes[node].successors.get(visited) else {
            order.push(node);
            continue;
        };
        path.push((node, visited + 1));
        if !std::mem::replace(&mut seen[next], true) {
            path.push((next, 0));
        }
    }
    order.reverse();
    order
}

impl<'m> Draft<'_, 'm> {
    fn entry(&mut self) {
        let function = self.source.function;
        let start = Anchor::Before(self.source.flow.start());
        self.add(Action::Enter, vec![], start, [Word::Frame, Word::NONE]);
        let by_value = function.parameters().enumerate().filter_map(|(place, parameter)| {
            Some((parameter, function.value().passed_by_value(place)?))
        });
        for (index, (parameter, contents)) in (0..).zip(by_value) {
            let bytes = Word::Number(self.source.module.stored_bytes(contents));
            self.add(Action::Receive { index }, vec![], start, [Word::Of(parameter), bytes]);
            self.name_last(self.source.object(parameter).text.as_str());
        }
    }

    fn instruction(&mut self, instruction: Value<'m>) {
        if instruction.is_instrumentation() {
            return self.sanitizer_check(instruction);
        }
        match instruction.operation() {
            _ if instruction.is_bookkeeping() => {}
            Operation::Local { contents, count } => self.reserve(instruction, contents, count),
            Operation::Load { address } if self.locals.scalar(address).is_none() => {
                self.load(instruction, address, instruction.type_of());
            }
            Operation::Store { value, address } => self.store(instruction, value, address),
            Operation::Update { address } => self.update(instruction, address),
            Operation::Call { callee } => self.call(instruction, callee),
            Operation::Phi => self.merge(instruction),
            Operation::Branch { condition: subject } | Operation::Switch { subject } => {
                self.branch(instruction, subject);
            }
            Operation::Return(value) => self.leave(instruction, value),
            Operation::Jump if self.source.flow.is_written_jump(instruction) => {
                self.jump(instruction)
            }
            Operation::Binary {
                operator: Operator::Divide { .. } | Operator::Remainder { .. },
                right,
                ..
            } if right.bits().is_some() && !right.is_constant() => {
                let inputs = self.inputs(right, Role::Value, instruction);
                let words = [Word::NONE, Word::Of(right)];
                self.add(Action::Divide, inputs, Anchor::Before(instruction), words);
                self.describe_last(&self.source.expression(right), right.type_of());
            }
            _ if instruction.is_computed_goto() => self.branch(instruction, instruction.operand(0)),
            _ if instruction.is_landing_pad() => {
                let words = [Word::Frame, Word::NONE];
                let point = self.add(Action::Landing, vec![], Anchor::After(instruction), words);
                self.makers.insert((instruction, 0), point);
            }
            _ => {}
        }
    }

    /// UBSan's handlers lie outside the flow, and have the operands that it objects to.
    fn sanitizer_check(&mut self, check: Value<'m>) {
        for call in check.successors().skip(1).flat_map(|handler| handler.instructions()) {
            if let Operation::Call { callee } = call.operation()
                && callee.name().starts_with("__ubsan_handle")
            {
                self.location = call.location();
                self.call(call, callee);
            }
        }
    }

    fn reserve(&mut self, local: Value<'m>, contents: Type<'m>, count: Value<'m>) {
        if self.locals.scalar(local).is_some() || self.locals.is_private(local) {
            return;
        }
        let variable = self.source.variable(local);
        self.location = variable.and_then(|variable| variable.location()).or(self.location);
        let (start, order) = (self.source.flow.start(), |each| self.source.flow.order(each));
        let anchor =
            if order(local) < order(start) { Anchor::Before(start) } else { Anchor::After(local) };
        let bytes = Word::Of(count).times(Word::Number(self.source.module.bits_of(contents) / 8));
        let inputs = self.inputs(count, Role::Extent, local);
        self.add(Action::Reserve, inputs, anchor, [Word::Of(local), bytes]);
        self.name_last(&variable.map(|variable| variable.name()).unwrap_or_default());
    }

    fn access(&self, address: Value<'m>, of: Type<'m>, field: Option<BitField<'m>>) -> Access {
        let bytes = self.source.module.stored_bytes(of) as u32;
        let has_value = bytes <= 8 && of.is_scalar();
        let field = field.filter(|field| {
            has_value
                && (1..64).contains(&field.width)
                && field.offset + field.width <= 8 * u64::from(bytes)
        });
        Access {
            bytes,
            mask: field.map_or(0, |field| ((1 << field.width) - 1) << field.offset),
            has_value,
            is_private: self.locals.is_private(address),
        }
    }

    /// Words the last point as an access to an object. The compiler's temporaries get no words.
    pub fn describe_access(&mut self, object: Object<'m>, address: Value<'m>, of: Type<'m>) {
        let root = address.root();
        let place = match (&object.field, root.operation()) {
            _ if self.source.is_temporary(address) => {
                return self.describe_last(&Expression::unknown(), of);
            }
            (Some(field), _) => field.clone(),
            (None, Operation::Global { .. }) => root.name().into_owned(),
            (None, Operation::Local { .. }) => {
                format!("{}:{}", self.source.function.value().name(), root.name())
            }
            _ => String::new(),
        };
        self.last().place = self.vocabulary.text(&place);
        self.describe_last(&object.into(), of);
    }

    fn load(&mut self, load: Value<'m>, address: Value<'m>, of: Type<'m>) {
        let inputs = self.inputs(address, Role::Address, load);
        // Writing a bit-field first reads its neighbours, which may fault but feeds nothing.
        if load
            .users()
            .flat_map(Value::users)
            .any(|user| user.bit_field_write().is_some() && user.operand(0).operand(0) == load)
        {
            let access = Access { bytes: 0, mask: 0, has_value: false, is_private: false };
            self.add(
                Action::Load(access),
                inputs,
                Anchor::Before(load),
                [Word::Of(address), Word::NONE],
            );
            return self.name_last(self.source.object(address).text.as_str());
        }
        let continues =
            |each: &Value<'m>| each.users().find(|user| user.bit_field_read().is_some());
        let field = load
            .bit_field_read()
            .and_then(|_| std::iter::successors(Some(load), continues).last()?.bit_field_read());
        for (part, (of, offset)) in (0..).zip(self.parts(of)) {
            let action = Action::Load(self.access(address, of, field));
            let words = [Word::Of(address).plus(Word::Number(offset)), self.part_word(load, part)];
            let may_fault = !self.locals.is_private(address);
            let anchor = if may_fault { Anchor::Before(load) } else { Anchor::After(load) };
            let point = self.add(action, inputs.clone(), anchor, words);
            self.hooks[point as usize].is_completed = may_fault;
            self.makers.insert((load, part), point);
            self.last().is_copy = true;
            let object =
                field.map_or_else(|| self.source.accessed(load), |it| self.source.bit_field(it));
            self.describe_access(object, address, of);
        }
    }

    fn store(&mut self, store: Value<'m>, value: Value<'m>, address: Value<'m>) {
        if let Some(local) = self.locals.scalar(address) {
            let inputs = self.inputs(value, Role::Value, store);
            let words = [Word::NONE, Word::Of(value)];
            self.add(Action::Assign { local }, inputs, Anchor::After(store), words);
            self.last().is_copy = self.is_copy(value);
            return if self.source.is_result_slot(address) {
                self.describe_result(value, value.type_of());
            } else {
                self.describe_access(self.source.accessed(store), address, value.type_of());
            };
        }
        let (field, new) =
            value.bit_field_write().map_or((None, value), |(it, new)| (Some(it), new));
        for (part, (of, offset)) in (0..).zip(self.parts(value.type_of())) {
            let mut inputs = self.part_inputs(new, Some(part), Role::Value, store);
            inputs.extend(self.inputs(address, Role::Address, store));
            let action = Action::Store(self.access(address, of, field));
            let words = [Word::Of(address).plus(Word::Number(offset)), self.part_word(value, part)];
            let anchor =
                if self.locals.is_private(address) { Anchor::After } else { Anchor::Before };
            self.add(action, inputs, anchor(store), words);
            self.last().is_copy = self.is_copy(value);
            self.describe_access(self.source.accessed(store), address, of);
        }
    }

    /// An atomic exchange or read-modify-write.
    fn update(&mut self, update: Value<'m>, address: Value<'m>) {
        let of = update.operand(1).type_of();
        self.load(update, address, of);
        let mut inputs = self.inputs(update, Role::Value, update);
        for operand in update.operands().skip(1) {
            inputs.extend(self.inputs(operand, Role::Value, update));
        }
        let access = Access { has_value: false, ..self.access(address, of, None) };
        let words = [Word::Of(address), Word::NONE];
        self.add(Action::Store(access), inputs, Anchor::After(update), words);
        self.describe_access(self.source.accessed(update), address, of);
        self.last().style = Style::Unknown;
    }

    /// Its choices are filled in at the end, since a computed goto's come from later nodes.
    fn merge(&mut self, phi: Value<'m>) {
        let Some(first) = phi.block().and_then(|block| block.first_code()) else { return };
        let words = [Word::Choice(phi), Word::Of(phi)];
        let point =
            self.add(Action::Merge { choices: vec![] }, vec![], Anchor::Before(first), words);
        self.makers.insert((phi, 0), point);
        self.describe_last(&Expression::unknown(), phi.type_of());
    }

    fn branch(&mut self, branch: Value<'m>, subject: Value<'m>) {
        let node = &self.source.flow.nodes[self.node as usize];
        let is_choice = branch == node.terminator() && node.successors.len() > 1;
        if !is_choice || !(branch.is_computed_goto() || branch.is_written_choice()) {
            return;
        }
        let inputs = self.inputs(subject, Role::Value, branch);
        self.location = subject.bare_condition().0.location().or(self.location);
        self.add(Action::Branch, inputs, Anchor::Before(branch), [Word::NONE, Word::Of(subject)]);
        if !branch.is_computed_goto() {
            self.describe_last(&self.source.expression(subject), subject.type_of());
        }
    }

    /// Only if nothing else shows that its line ran.
    fn jump(&mut self, jump: Value<'m>) {
        let Position { file, line, .. } = self.vocabulary.position(self.location);
        let is_there = |it: &Point| (it.position.file, it.position.line) == (file, line);
        if !self.points.last().is_some_and(|last| last.node == self.node && is_there(last)) {
            self.add(Action::Jump, vec![], Anchor::Before(jump), [Word::NONE; 2]);
        }
    }

    fn leave(&mut self, exit: Value<'m>, value: Option<Value<'m>>) {
        let in_block = || exit.block().into_iter().flat_map(|block| block.instructions());
        if in_block().any(Value::is_musttail) {
            return;
        }
        let Some(value) = value else {
            let action = Action::Return { part: 0, is_last: true };
            self.location = None;
            self.add(action, vec![], Anchor::Before(exit), [Word::NONE; 2]);
            return;
        };
        let is_written = self.source.returned(exit).is_some();
        self.location = exit.return_location(value).filter(|_| is_written);
        let parts = self.parts(value.type_of());
        for (part, (of, _)) in (0..).zip(&parts) {
            let inputs = self.part_inputs(value, Some(part), Role::Value, exit);
            let action =
                Action::Return { part: part as u8, is_last: part + 1 == parts.len() as u32 };
            self.add(
                action,
                inputs,
                Anchor::Before(exit),
                [Word::NONE, self.part_word(value, part)],
            );
            self.last().is_copy = self.is_copy(value);
            if is_written {
                self.describe_result(value, *of);
            }
        }
    }

    fn describe_result(&mut self, value: Value<'m>, of: Type<'m>) {
        let mut expression = self.source.expression(value);
        expression.ctype = self.source.result_type().or(expression.ctype);
        self.describe_last(&expression, of);
        self.name_last(&format!("{}()", function_name(self.source.function.value())));
    }

    fn finish(mut self) -> (table::Function, Vec<Hook<'m>>) {
        for index in 0..self.hooks.len() {
            if let [Word::Choice(phi), _] = self.hooks[index].words {
                let choices = phi
                    .incoming()
                    .map(|(value, from)| self.inputs(value, Role::Value, from.terminator()));
                let choices = choices.collect();
                self.points[index].action = Action::Merge { choices };
            }
        }
        let first_local = self.points.len() as u32;
        let renumber = |input: &mut Input| {
            if let Origin::Register(register @ FIRST_LOCAL..) = &mut input.source {
                *register = *register - FIRST_LOCAL + first_local;
            }
        };
        for point in &mut self.points {
            point.inputs.iter_mut().for_each(renumber);
            match &mut point.action {
                Action::Merge { choices } => choices.iter_mut().flatten().for_each(renumber),
                Action::Call { arguments, .. } => {
                    arguments.iter_mut().flat_map(|each| &mut each.inputs).for_each(renumber);
                }
                _ => {}
            }
        }

        let (source, vocabulary) = (self.source, self.vocabulary);
        let local = |address: &Value<'m>| {
            let variable = source.variable(*address);
            Local {
                name: variable.map_or(0, |variable| vocabulary.text(&variable.name())),
                position: vocabulary.position(variable.and_then(|variable| variable.location())),
            }
        };
        let locals = self.locals.scalars.iter().map(local).collect();
        let node = |node: &crate::flow::Node<'m>| {
            let normal = if node.terminator().is_invoke() { 1 } else { node.successors.len() };
            Node {
                successors: node.successors[..normal].iter().map(|next| *next as u32).collect(),
                returns: matches!(node.terminator().operation(), Operation::Return(_)),
            }
        };
        let function = table::Function {
            name: vocabulary.text(&function_name(source.function.value())),
            points: self.points,
            locals,
            nodes: source.flow.nodes.iter().map(node).collect(),
        };
        (function, self.hooks)
    }
}
