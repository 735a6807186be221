//! The events at which an answer starts.

use super::events::{EventId, Nature};
use super::explanation::Via;
use super::history::Trace;

/// Where a chain starts.
pub struct Start {
    pub event: EventId,
    /// Which of its parents are in question.
    pub focus: Focus,
    /// Other events that the failure is about, such as the release of the block that it used.
    pub leads: Vec<(EventId, Via)>,
    /// What went wrong there, as a clause.
    pub summary: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Focus {
    Value,
    /// The address is at fault, whatever is stored there.
    Address,
    /// That it ran at all, as for `abort`.
    Reaching,
    /// Only this one, a local that it read.
    Operand(EventId),
}

impl Trace {
    pub(super) fn why_reached(&self, call: EventId) -> String {
        let (branch, text) = (self.events.get(call).branch, self.text(call));
        match self.value(branch).filter(|_| branch != 0 && !self.text(branch).is_empty()) {
            Some(value) => format!("`{text}` is called, since `{}` is {value}", self.text(branch)),
            None => format!("`{text}` is called"),
        }
    }

    /// For a run that exits or is stopped: the status that `main` returned, or where it stood.
    pub(super) fn at_end(&self) -> Start {
        let (event, text) = (self.end, self.text(self.end));
        let (focus, summary) = match (self.events.get(event).nature(), self.value(event)) {
            (Nature::Unfinished, _) => (Focus::Reaching, self.why_reached(event)),
            (_, Some(value)) if !text.is_empty() => {
                (Focus::Value, format!("it ends where `{text}` is {value}"))
            }
            _ => (Focus::Reaching, "it ends here".into()),
        };
        Start { event, focus, leads: vec![], summary }
    }
}
