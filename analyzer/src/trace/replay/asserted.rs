//! Links a test's assertion to the values that it judges, which the framework reads unseen.

use culprit_format::trace::table::{Action, Source, Style};

use super::step::Step;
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
                addresses.extend(self.link_given(given).filter(|_| pointers == [0; 2]));
            }
            addresses.into_iter().for_each(|address| self.link_contents(address, true));
            self.events().push(id, Nature::Variadic, [branch, call], 0);
        }
        if gives_verdict {
            for operand in self.operands_so_far(call) {
                self.events().link(operand, Link::Value);
            }
        }
    }

    /// Links a value, unless it only says where a local is. Gives it back if it is an address.
    fn link_given(&mut self, given: EventId) -> Option<u64> {
        let event = *self.findings.events.get(given);
        let maker = &self.code.point(event.point()).listed;
        let is_local = matches!(maker.action, Action::Reserve);
        // What the framework returns only restates its arguments.
        let is_restated = matches!(maker.action, Action::Result { .. })
            && self.code.point(event.point()).line == self.point.line
            && self.findings.events.get(given.saturating_sub(2)).nature() == Nature::Variadic;
        if !(is_local || is_restated || event.nature() == Nature::Exposed) {
            self.events().link(given, Link::Value);
        }
        (is_local || maker.style == Style::Pointer).then_some(event.value)
    }

    /// Links what wrote an object and, if it `follows` them, the objects that it points to.
    fn link_contents(&mut self, address: u64, follows: bool) {
        if address == 0 {
            return;
        }
        let length = match self.process.blocks.holding(address) {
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
            let is_birth =
                step.process.blocks.holding(address).is_some_and(|it| it.birth == stamp.writer());
            pointers.extend((!is_birth).then(|| step.link_given(stamp.writer())).flatten());
        });
        pointers.into_iter().filter(|_| follows).for_each(|it| self.link_contents(it, false));
    }

    /// What was passed to the framework since this assertion began.
    fn operands_so_far(&self, call: EventId) -> Vec<EventId> {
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
        let is_operand = |id: &EventId| events.get(*id).nature() == Nature::Variadic;
        let mut operands = Vec::new();
        for operand in own.take_while(is_of_this_visit).filter(is_operand) {
            operands.extend(events.parents(operand).map(|(parent, _)| parent));
        }
        operands.sort_unstable();
        operands.dedup();
        operands
    }
}
