//! The points of a call: its arguments and its result.

use culprit_format::trace::table::{Action, Argument, Passing, Role};
use culprit_format::trace::{ALLOCATORS, Measure};

use super::draft::{Anchor, Draft, Word};
use super::library::{self, VA_LIST_BYTES, VA_LIST_REGISTERS, VA_LIST_STACK};
use crate::llvm::{Layout, Value};

impl<'m> Draft<'_, 'm> {
    pub fn call(&mut self, call: Value<'m>, callee: Value<'m>) {
        let is_bulk = call.calls_intrinsic(&["llvm.memcpy", "llvm.memmove", "llvm.memset"]);
        if is_bulk && let Some(Ok(bytes)) = call.operand(2).integer().map(u32::try_from) {
            return self.fixed_bulk(call, bytes);
        }
        if call.calls_intrinsic(&["llvm.va_start", "llvm.va_copy"]) {
            return self.variadic(call);
        }
        let is_opaque = call.intrinsic().is_some() && !call.calls_intrinsic(&["llvm.trap"]);
        if call.is_assembly() || (is_opaque && !is_bulk) {
            return;
        }

        let name = self.source.callee_name(call).unwrap_or_default();
        let is_own = callee.as_function().is_some_and(|callee| callee.is_emitted())
            && !callee.name().ends_with(".inline")
            && !callee.name().contains("pass_");
        let effects = library::effects(&name).filter(|_| !is_own);
        self.announce(call, callee, &name, effects.is_some());
        let never_returns = call.next().is_some_and(|next| next.is_unreachable());
        if call.is_musttail() || never_returns {
            return;
        }
        for (part, (of, _)) in (0..).zip(self.parts(call.type_of())) {
            let (action, words) =
                (Action::Result { part: part as u8 }, [Word::Frame, self.part_word(call, part)]);
            let point = self.add(action, vec![], Anchor::After(call), words);
            self.makers.insert((call, part), point);
            self.describe_last(&self.source.call(call), of);
        }

        if name.is_empty() {
            return self.perhaps_allocator(call, callee);
        }
        let Some(effects) = effects else { return };
        let mut arguments: Vec<_> = call.arguments().collect();
        arguments.drain(library::fortifying_arguments(&callee.name()));
        // glibc's fortified inline functions take an object's size after its address.
        arguments.retain(|each| !each.calls_intrinsic(&["llvm.objectsize"]));
        self.model(call, name, arguments, Word::Number(1), effects);
    }

    /// A call through a pointer may reach the allocator's function of the same type.
    fn perhaps_allocator(&mut self, call: Value<'m>, callee: Value<'m>) {
        let arguments: Vec<_> = call.arguments().collect();
        let letter = |value: &Value<'m>| match value.type_of().layout() {
            Layout::Pointer => 'p',
            Layout::Integer { bits: 64 } => 'n',
            _ if self.source.module.bits_of(value.type_of()) == 0 => 'v',
            _ => '?',
        };
        let signature: String = [call].iter().chain(&arguments).map(letter).collect();
        let Some(place) = ["pn", "pnn", "ppn", "vp", "pp"].iter().position(|it| *it == signature)
        else {
            return;
        };
        let operands = Box::new([Word::Of(callee), Word::Number(place as u64), Word::NONE]);
        let is_reached = Word::Measured(Measure::IsAllocator, operands);
        let words = [Word::NONE, is_reached.clone()];
        let guard = self.add(Action::Guard { points: 0 }, vec![], Anchor::After(call), words);
        let effects = library::effects(ALLOCATORS[place]).expect("the allocator is modelled");
        self.model(call, ALLOCATORS[place].into(), arguments, is_reached, effects);
        let points = self.points.len() as u32 - guard - 1;
        self.points[guard as usize].action = Action::Guard { points };
    }

    fn announce(&mut self, call: Value<'m>, callee: Value<'m>, name: &str, is_modelled: bool) {
        let (module, before) = (self.source.module, Anchor::Before(call));
        let mut arguments = Vec::new();
        for (place, value) in call.arguments().enumerate() {
            let on_stack = |of| Passing::Stack {
                bytes: (module.bits_of(of) / 8) as u32,
                alignment: module.alignment_of(of).max(8),
            };
            let passing = match (call.passed_by_value(place), value.type_of().layout()) {
                (Some(contents), _) => {
                    self.add(Action::Pass, vec![], before, [Word::Of(value), Word::NONE]);
                    on_stack(contents)
                }
                (_, Layout::Integer { .. } | Layout::Pointer) => Passing::Integer,
                (_, Layout::Real) if module.stored_bytes(value.type_of()) == 10 => {
                    on_stack(value.type_of())
                }
                _ => Passing::Vector,
            };
            let inputs = self.inputs(value, Role::Value, call);
            arguments.push(Argument { inputs, is_copy: self.is_copy(value), passing });
        }
        let inputs = self.inputs(callee, Role::Address, call);
        let is_here = callee.as_function().is_some_and(|callee| callee.is_emitted());
        let mut given = call.arguments().filter(|each| each.is_pointer() && !is_here).map(Word::Of);
        let words = [(); 2].map(|()| given.next().unwrap_or(Word::NONE));
        self.add(Action::Call { arguments, is_modelled }, inputs, before, words);
        self.name_last(name);
    }

    /// A struct is copied or cleared.
    fn fixed_bulk(&mut self, call: Value<'m>, bytes: u32) {
        let (to, from) = (call.operand(0), call.operand(1));
        let mut inputs = self.inputs(to, Role::Address, call);
        let (action, second) = if from.is_pointer() {
            inputs.extend(self.inputs(from, Role::Address, call));
            let is_private = self.locals.is_private(from);
            (Action::Copy { bytes: Some(bytes), is_private }, Word::Of(from))
        } else {
            inputs.extend(self.inputs(from, Role::Value, call));
            let has_detail = from.integer() != Some(0);
            if has_detail {
                self.add(
                    Action::Detail,
                    vec![],
                    Anchor::Before(call),
                    [Word::Of(from), Word::NONE],
                );
            }
            (Action::Fill { has_detail }, Word::Number(bytes.into()))
        };
        self.add(action, inputs, Anchor::Before(call), [Word::Of(to), second]);
        self.last().is_copy = from.is_pointer();
        self.describe_access(self.source.object(to), to, call.type_of());
    }

    fn variadic(&mut self, call: Value<'m>) {
        let (list, after) = (call.operand(0), Anchor::After(call));
        self.add(Action::Write, vec![], after, [Word::Of(list), Word::Number(VA_LIST_BYTES)]);
        if call.calls_intrinsic(&["llvm.va_start"]) {
            let fixed = self.source.function.parameters().count() as u32;
            let words = [VA_LIST_REGISTERS, VA_LIST_STACK].map(|at| Word::PointerAt(list, at));
            self.add(Action::Variadic { fixed }, vec![], after, words);
        }
    }
}
