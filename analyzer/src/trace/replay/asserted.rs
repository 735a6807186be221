//! Links a test's assertion to the values that it judges, which the framework reads unseen.

use std::collections::BTreeSet;

use culprit_format::trace::table::{Action, Source, Style};

use super::step::Step;
use crate::program::test_code::takes_references;
use crate::trace::assertions::Mention;
use crate::trace::events::{EventId, Link, Nature};

/// How much of an object or a string a framework is taken to compare.
const COMPARED_BYTES: u64 = 256;

impl Step<'_> {
    /// Comes before a call's event. On an assertion's line, what is passed to a framework's function
    /// gets an event, and the call that gives the verdict has all of that as parents.
    #[inline]
    pub fn link_asserted(&mut self, pointers: [u64; 2]) {
        if self.code.assertions.is_on(self.point.line) {
            self.link_operands(pointers);
        }
    }

    /// The log has the first `pointers` among the arguments, unless the callee is a template.
    #[cold]
    fn link_operands(&mut self, pointers: [u64; 2]) {
        let Action::Call { arguments, is_modelled } = &self.point.listed.action else { return };
        let gives_verdict = self.code.assertions.at(self.id).is_some();
        let is_traced = self.code.callee(self.point.function, self.point.name).is_some();
        let ([branch, call], id) = (self.context(), self.id);
        if gives_verdict || !(is_traced || *is_modelled || self.point.name == 0) {
            let mut addresses = Vec::from(pointers);
            for input in arguments.iter().flat_map(|argument| &argument.inputs) {
                let Source::Register(register) = input.source else { continue };
                let given = self.register(self.thread.frames.len() - 1, register);
                addresses.extend(self.link_given(given));
            }
            addresses.into_iter().for_each(|address| self.link_contents(address, 0, true));
            self.events().push(id, Nature::Variadic, [branch, call], 0);
        }
        if gives_verdict {
            let visit = self.visit_so_far(call);
            let events = &self.findings.events;
            let passings = visit.iter().filter(|id| events.get(**id).nature() == Nature::Variadic);
            let operands: BTreeSet<_> =
                passings.flat_map(|id| events.parents(*id)).map(|it| it.0).collect();
            operands.into_iter().for_each(|operand| self.events().link(operand, Link::Value));
            if takes_references(self.code.text(self.point.function, self.point.listed.text)) {
                self.link_referred(&visit);
            }
        }
    }

    /// The log does not say which of a frame's objects a template was given. They are the
    /// temporaries that this `visit` wrote, and the locals that the assertion names.
    fn link_referred(&mut self, visit: &[EventId]) {
        let (code, function) = (self.code, self.point.function);
        let line = code.lines[self.point.line as usize];
        let file = &code.files[line.file as usize].absolute;
        let mentions = code.assertions.mentions(self.point.line, file, line.number);
        let calls_traced = visit.iter().any(|id| {
            let point = code.point(self.findings.events.get(*id).point());
            matches!(point.listed.action, Action::Call { .. })
                && code.callee(function, point.name).is_some()
        });
        for (register, point) in (0..).zip(code.function(function).points.clone()) {
            let listed = &code.point(point).listed;
            if !matches!(listed.action, Action::Reserve) {
                continue;
            }
            let name = code.text(function, listed.text);
            let is_given = |it: &Mention| it.name == name && (it.is_direct || !calls_traced);
            let since = match visit.last() {
                Some(first) if name.is_empty() => *first,
                _ if mentions.is_none_or(|all| all.iter().any(is_given)) => 0,
                _ => continue,
            };
            let birth = self.register(self.thread.frames.len() - 1, register);
            self.link_contents(self.findings.events.get(birth).value, since, true);
        }
    }

    /// Links a value, unless it only says where a local is. Gives it back if it is an address.
    fn link_given(&mut self, mut given: EventId) -> Option<u64> {
        let (code, events) = (self.code, &self.findings.events);
        let is_here = |id| code.point(events.get(id).point()).line == self.point.line;
        // The framework does not write what it judges.
        while given != 0 && events.get(given).nature() == Nature::Exposed && is_here(given) {
            given = events.parent(given, Link::Value).unwrap_or(0);
        }
        let event = *Some(events.get(given)).filter(|_| given != 0)?;
        let maker = &code.point(event.point()).listed;
        let is_local = matches!(maker.action, Action::Reserve);
        // What the framework returns only restates its arguments.
        let is_restated = matches!(maker.action, Action::Result { .. })
            && is_here(given)
            && events.get(given.saturating_sub(2)).nature() == Nature::Variadic;
        if !(is_local || is_restated) {
            self.events().link(given, Link::Value);
        }
        (maker.style == Style::Pointer).then_some(event.value)
    }

    /// Links what wrote an object `since` an event and, if it `follows` them, the objects that it
    /// points to.
    fn link_contents(&mut self, address: u64, since: EventId, follows: bool) {
        if address == 0 {
            return;
        }
        let block = self.process.blocks.holding(address);
        let length = match block {
            Some(block) => COMPARED_BYTES.min(block.end() - address),
            // A global's size is not known, so it is taken for a string.
            None => {
                let ends = |offset: &u64| {
                    let cell = self.process.memory.get(address.wrapping_add(*offset));
                    cell.stamp.writer() == 0 || cell.stamp.is_known() && cell.value == 0
                };
                (0..COMPARED_BYTES).find(ends).map_or(COMPARED_BYTES, |end| end + 1)
            }
        };
        let mut pointers = Vec::new();
        self.each_run(address, length, |step, stamp, _, _| {
            if stamp.writer() >= since && block.is_none_or(|it| it.birth != stamp.writer()) {
                pointers.extend(step.link_given(stamp.writer()));
            }
        });
        pointers.into_iter().filter(|_| follows).for_each(|it| self.link_contents(it, 0, false));
    }

    /// The frame's own events since this assertion began, latest first.
    fn visit_so_far(&self, call: EventId) -> Vec<EventId> {
        let (code, events) = (self.code, &self.findings.events);
        let entry = self.thread.frames.last().map_or(0, |frame| frame.entry);
        let own = (entry..events.next()).rev().filter(|id| {
            let event = events.get(*id);
            event.call == call && code.point(event.point()).function == self.point.function
        });
        let is_of_this_visit = |id: &EventId| {
            let event = events.get(*id);
            let is_verdict =
                event.nature() == Nature::Executed && code.assertions.at(event.point()).is_some();
            !is_verdict && [0, self.point.line].contains(&code.point(event.point()).line)
        };
        own.take_while(is_of_this_visit).collect()
    }
}
