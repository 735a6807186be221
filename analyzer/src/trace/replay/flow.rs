//! Replays calls, returns, branches and assignments to locals.

use culprit_format::trace::table::{Action, Input, Passing, Source};

use super::memory::{Cell, Stamp};
use super::pointers::Lapse;
use super::state::{Calling, Frame};
use super::step::Step;
use crate::trace::events::{EventId, Link, Nature};

/// Frames closer than this are on one stack.
const ONE_STACK: u64 = 8 << 20;
/// How `va_start` lays out the registers that it saves.
const INTEGER_REGISTERS: u64 = 6;
const VECTOR_REGISTERS: u64 = 8;

impl Step<'_> {
    pub fn enter(&mut self, address: u64) {
        // These were left by a jump to untraced code.
        let is_gone = |frame: &Frame| (1..ONE_STACK).contains(&address.wrapping_sub(frame.address));
        let gone = self.thread.frames.iter().rev().take_while(|frame| is_gone(frame)).count();
        self.thread.unwind_to(self.thread.frames.len() - gone);

        let (name, events) = (self.code.function(self.point.function).name, &self.findings.events);
        let (mut call, mut is_direct) = (0, false);
        if let Some(Frame { calling, .. }) = self.thread.frames.last_mut()
            && calling.is_pending
        {
            let callee = self.code.point(events.get(calling.event).point()).name;
            (call, is_direct) = (calling.event, !calling.is_traced && [0, name].contains(&callee));
            calling.is_traced |= is_direct;
        }
        self.push_frame(address, call, is_direct);
    }

    fn push_frame(&mut self, address: u64, call: EventId, is_direct: bool) {
        let (code, thread) = (self.code, &mut *self.thread);
        let end = |frame: &Frame| frame.registers + code.function(frame.function).registers();
        let frame = Frame {
            function: self.point.function,
            first_point: code.function(self.point.function).points.start,
            registers: thread.frames.last().map_or(0, end),
            address,
            entry: self.findings.events.next(),
            call,
            is_direct,
            branches: thread.branches.len(),
            calling: Calling::default(),
        };
        thread.registers.resize(thread.registers.len().max(end(&frame)), 0);
        thread.frames.push(frame);
    }

    /// Gives the record a frame, even if the log has lost its entry.
    #[inline]
    pub fn find_frame(&mut self) {
        if self.thread.frames.last().is_none_or(|top| top.function != self.point.function) {
            self.push_frame(0, 0, false);
        }
    }

    pub fn call(&mut self, pointers: [u64; 2]) {
        self.link_asserted(pointers);
        let event = self.plain_event(0);
        self.thread.top_mut().calling =
            Calling { event, is_pending: true, pointers, ..Calling::default() };
        if let Action::Call { arguments, .. } = &self.point.listed.action
            && let [_, _, _, given] = &arguments[..]
            && self.code.text(self.point.function, self.point.listed.text) == "pthread_create"
        {
            self.link_arguments(
                self.thread.frames.len() - 1,
                std::slice::from_ref(given),
                Link::Value,
            );
            let (context, id) = (self.context(), self.id);
            let argument = self.events().push(id, Nature::Variadic, context, 3);
            self.process.thread_arguments.push(argument);
        }
    }

    /// A call returns, by `longjmp` if need be, or an exception lands.
    pub fn come_back(&mut self, address: u64, value: u64, part: u8) {
        let function = self.point.function;
        let is_own =
            |frame: &Frame| frame.function == function && [0, address].contains(&frame.address);
        let Some(depth) = self.thread.frames.iter().rposition(is_own) else {
            self.push_frame(0, 0, false);
            self.event(value);
            return;
        };
        // A call's point comes just before those of its result.
        let calling = self.thread.frames[depth].calling;
        let is_return = depth + 1 == self.thread.frames.len()
            && self.findings.events.get(calling.event).point() + 1 + u32::from(part) == self.id;
        if !is_return {
            let jump = self.position();
            if self.setting.follows_pointers {
                self.lose_frames(depth + 1, jump);
            }
            self.thread.unwind_to(depth + 1);
            self.thread.top_mut().calling = Calling::default();
            self.events().link(jump, Link::Value);
            self.event(value);
            return;
        }

        let called = &self.code.point(self.id - 1 - u32::from(part)).listed.action;
        if calling.is_traced {
            self.thread.result = calling.results[usize::from(part)];
            self.set_own_register(self.thread.result);
        } else if let Action::Call { arguments, is_modelled } = called {
            self.link_arguments(depth, arguments, Link::Value);
            self.link_strings(calling);
            self.thread.result = self.event(value);
            self.thread.earlier_unknown_call = self.process.latest_unknown_call;
            if !is_modelled && !self.change_string(calling) {
                self.process.latest_unknown_call = calling.event;
                let is_guarded = self
                    .code
                    .points
                    .get(self.id as usize + 1)
                    .is_some_and(|next| matches!(next.listed.action, Action::Guard { .. }));
                for pointer in calling.pointers.into_iter().filter(|_| part == 0 && !is_guarded) {
                    self.expose(pointer, calling.event);
                }
            }
        }
        self.thread.top_mut().calling.is_pending = false;
        self.thread.passed.clear();
    }

    pub fn guard(&mut self, points: u32, is_reached: bool) {
        self.thread.unreached = self.id + 1..self.id + 1 + if is_reached { 0 } else { points };
        if is_reached {
            self.process.latest_unknown_call = self.thread.earlier_unknown_call;
        }
    }

    /// The event at which the thread stands: the call that it is in, or else its latest.
    pub fn position(&mut self) -> EventId {
        let depth = self.thread.frames.len() - 1;
        let calling = self.thread.top().calling;
        if !calling.is_pending {
            return self.thread.latest_event;
        }
        let call = *self.findings.events.get(calling.event);
        self.link_arguments(depth, self.pending_arguments(depth), Link::Value);
        if let Some(callee) = self.findings.events.parent(calling.event, Link::Address) {
            self.events().link(callee, Link::Address);
        }
        self.events().push(call.point(), Nature::Unfinished, [call.branch, call.call], 0)
    }

    pub fn leave(&mut self, value: u64, part: u8, is_last: bool) {
        let mut depth = self.thread.frames.len() - 1;
        let event = match self.point.listed.inputs[..] {
            [] if self.point.line == 0 => 0,
            [Input { source: Source::Register(register), .. }] if self.point.line == 0 => {
                self.register(depth, register)
            }
            _ => self.plain_event(value),
        };
        if self.setting.follows_pointers {
            if is_last {
                self.lose_frames(depth, self.latest_of_frame());
            }
            self.lose_value(event, self.thread.top().call, Lapse::Unkept);
        }
        // A `musttail` call's frame has taken its caller's place.
        let frames = &mut self.thread.frames;
        while frames[depth].is_direct && frames[depth - 1].address == frames[depth].address {
            depth -= 1;
        }
        if frames[depth].is_direct {
            frames[depth - 1].calling.results[usize::from(part)] = event;
        }
        if is_last {
            self.thread.left = (frames[depth].address, frames[depth].entry);
            self.thread.unwind_to(depth);
        }
    }

    #[inline]
    pub fn assign(&mut self, local: u32, value: u64) {
        if self.point.line == 0 && self.thread.frames.len() == 1 {
            self.receive_from_outside(value);
        }
        let event = self.plain_event(value);
        let first_local = self.code.function(self.point.function).points.len() as u32;
        if self.setting.follows_pointers {
            let frame = self.thread.top();
            let old = self.thread.registers[frame.registers + (first_local + local) as usize];
            self.lose_value(if old >= frame.entry { old } else { 0 }, event, Lapse::Overwritten);
        }
        self.set_register(first_local + local, event);
    }

    /// A parameter of a thread's first function gets its value.
    #[cold]
    fn receive_from_outside(&mut self, value: u64) {
        let [Input { source: Source::Parameter(place), .. }] = self.point.listed.inputs[..] else {
            return;
        };
        if self.code.function_name(self.point.function) == "LLVMFuzzerTestOneInput" {
            let earlier = self.findings.events.get(self.thread.latest_event).value;
            return if place == 1 {
                self.receive_fuzzer_input(earlier, value)
            };
        }
        // Threads start in any order, so of several only one with this very value will do.
        let (events, waiting) = (&self.findings.events, &self.process.thread_arguments);
        let has_value =
            |given: &EventId| events.parents(*given).any(|(it, _)| events.get(it).value == value);
        if let Some(index) =
            waiting.iter().position(has_value).or((waiting.len() == 1).then_some(0))
        {
            let given = self.process.thread_arguments.remove(index);
            self.events().link(given, Link::Value);
        }
    }

    pub fn keep(&mut self) {
        if let [Input { source: Source::Register(register), .. }] = self.point.listed.inputs[..] {
            let event = self.register(self.thread.frames.len() - 1, register);
            self.set_own_register(event);
        }
    }

    #[inline]
    pub fn branch(&mut self, value: u64) {
        let event = self.plain_event(value);
        let place = self.code.function(self.point.function).place(self.point.listed.node);
        let outer = self.thread.top().branches;
        if self.thread.branches[outer..].last().is_some_and(|(_, open)| open.joins_with(place)) {
            self.thread.branches.pop();
        }
        self.thread.branches.push((event, place));
    }

    pub fn pass(&mut self, address: u64) {
        let follows_another = matches!(self.code.point(self.id - 1).listed.action, Action::Pass);
        if !follows_another {
            self.thread.passed.clear();
        }
        self.thread.passed.push(address);
    }

    pub fn receive(&mut self, index: u32, address: u64, bytes: u64) {
        let from = self.thread.passed.get(index as usize).filter(|_| self.thread.top().is_direct);
        match from.copied() {
            Some(from) => self.copy(address, from, bytes, false),
            None => self.process.memory.fill(address, bytes, Cell::default()),
        }
    }

    /// Places the caller's arguments as the x86-64 calling convention does.
    pub fn start_variadic(&mut self, fixed: u32, saved: u64, mut stack: u64) {
        let vectors_start = 8 * INTEGER_REGISTERS;
        self.process.memory.fill(saved, vectors_start + 16 * VECTOR_REGISTERS, Cell::default());
        if !self.thread.top().is_direct {
            return;
        }
        let caller = self.thread.frames.len() - 2;
        let call = *self.findings.events.get(self.thread.top().call);
        let (mut integers, mut vectors) = (0..INTEGER_REGISTERS, 0..VECTOR_REGISTERS);
        for (place, argument) in self.pending_arguments(caller).iter().enumerate() {
            let (register, bytes, alignment) = match argument.passing {
                Passing::Integer => (integers.next().map(|number| 8 * number), 8, 8),
                Passing::Vector => (vectors.next().map(|number| vectors_start + 16 * number), 8, 8),
                Passing::Stack { bytes, alignment } => (None, bytes.into(), alignment.into()),
            };
            if place < fixed as usize {
                continue;
            }
            let address = register.map(|offset| saved.wrapping_add(offset)).unwrap_or_else(|| {
                let address = stack.checked_next_multiple_of(alignment).unwrap_or(0);
                stack = address.wrapping_add(bytes);
                address
            });
            self.link_arguments(caller, std::slice::from_ref(argument), Link::Value);
            let context = [call.branch, call.call];
            let event = self.events().push(call.point(), Nature::Variadic, context, place as u64);
            let cell = Cell { stamp: Stamp::new(event, false), value: 0 };
            self.process.memory.fill(address, bytes, cell);
        }
    }
}
