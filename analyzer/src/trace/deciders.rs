//! Leads from the statement that prints something wrong to those that decided it.
//!
//! In a large program many layers only carry a text, a number or an error code to the output.

use culprit_format::trace::table::{Action, Style};

use super::chosen::Provenance;
use super::events::{EventId, Link};
use super::explanation::Via;
use super::history::Trace;
use super::start::{Focus, Start};

/// How many of the statements that picked a text are leads.
const MOST_CHOOSERS: usize = 2;
const MOST_DECIDERS: usize = 4;

/// What is known of the wrong part of a line.
pub struct Misprint {
    /// Whether its first byte is part of a number.
    pub is_numeral: bool,
    /// The event that holds its longest text. After a label such as "error: ", it is the message that
    /// leads to where the error was raised.
    pub message: Option<EventId>,
}

impl Trace {
    pub(super) fn lead_to_deciders(
        &self,
        start: &mut Start,
        provenance: &Provenance,
        misprint: &Misprint,
    ) {
        let is_read = matches!(self.action(start.event), Action::Read);
        let mut deciders = match start.focus {
            Focus::Value if start.leads.is_empty() => {
                let has_address = self.events.parent(start.event, Link::Address).is_some();
                if has_address && provenance.is_constant(start.event) {
                    start.focus = Focus::Address;
                }
                self.deciders_of_text(start.event, provenance, misprint.is_numeral)
            }
            Focus::Operand(writer) if is_read => {
                self.deciders_of_text(writer, provenance, misprint.is_numeral)
            }
            Focus::Operand(number) => vec![provenance.maker(number)],
            Focus::Reaching => {
                let tested = self.events.parents(self.events.get(start.event).branch);
                tested.map(|(operand, _)| provenance.maker(operand)).collect()
            }
            _ => start.leads.iter().map(|(number, _)| provenance.maker(*number)).collect(),
        };
        let raised = misprint.message.map(|it| self.deciders_of_text(it, provenance, false));
        deciders.extend(raised.and_then(|it| it.first().copied()));
        deciders.retain(|it| *it != start.event && self.line(*it) != 0 && provenance.is_own(*it));
        for decider in deciders.into_iter().take(MOST_DECIDERS) {
            let via = if self.is_far(decider, start.event) { Via::Failure } else { Via::Value };
            if start.leads.iter().all(|(lead, _)| *lead != decider) {
                start.leads.push((decider, via));
            }
        }
    }

    fn deciders_of_text(
        &self,
        holder: EventId,
        provenance: &Provenance,
        is_numeral: bool,
    ) -> Vec<EventId> {
        let mut deciders = provenance.choosers(holder);
        deciders.truncate(MOST_CHOOSERS);
        if deciders.is_empty() {
            deciders.push(provenance.maker(holder));
        }
        let number = |digit| Some(provenance.maker(self.converted(digit).filter(|_| is_numeral)?));
        let behind = |it| number(it).or_else(|| self.giver_of_format(it, provenance)).unwrap_or(it);
        deciders.into_iter().map(behind).collect()
    }

    /// The parameter from which a function computes a digit.
    fn converted(&self, digit: EventId) -> Option<EventId> {
        let call = self.events.get(digit).call;
        let operand = |event: &EventId| {
            let parent = self.events.parent(*event, Link::Value);
            parent.or(self.events.parent(*event, Link::Extent))
        };
        let is_inside = |it: &EventId| self.events.get(*it).call == call;
        let last = std::iter::successors(Some(digit), operand).take_while(is_inside).last()?;
        let is_number = self.point_of(last).listed.style != Style::Pointer;
        (is_number && self.is_passing(self.events.get(last))).then_some(last)
    }

    /// Where a literal was handed to the wrappers of the library function that wrote a text.
    fn giver_of_format(&self, write: EventId, provenance: &Provenance) -> Option<EventId> {
        let is_effect = |it: &EventId| matches!(self.action(*it), Action::Write | Action::Read);
        let before =
            |it: &EventId| Some(self.events.parents(*it).last().filter(|_| is_effect(it))?.0);
        let result = std::iter::successors(Some(write), before).skip(1).last()?;
        let makers = self.events.parents(result).map(|(argument, _)| provenance.maker(argument));
        let is_literal = |it: &EventId| {
            self.point_of(*it).listed.style == Style::Pointer
                && self.is_passing(self.events.get(*it))
                && self.events.parents(*it).next().is_none()
        };
        makers.filter(is_literal).min()
    }

    /// Whether an event is earlier than the printing, and in neither its callers nor a direct callee.
    fn is_far(&self, event: EventId, printing: EventId) -> bool {
        let (call, own) = (self.events.get(event).call, self.events.get(printing).call);
        (call != 0 && event < printing)
            && self.events.get(call).call != own
            && self.events.calls(printing).all(|outer| outer != call)
    }
}
