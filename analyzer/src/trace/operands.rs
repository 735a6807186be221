//! The values that a step was computed from, which a reader would otherwise have to print.

use culprit_format::trace::table::{Action, Style};

use super::events::{EventId, Link, Nature};
use super::history::Trace;

const MOST_SHOWN: usize = 3;
/// A longer name is the inside of a macro, which the reader does not see on the line.
const LONGEST_NAME: usize = 32;

impl Trace {
    /// " (`at` = 0, `list->count` = 1)", or nothing if that would add nothing.
    pub(super) fn operand_note(&self, id: EventId) -> String {
        let (event, point) = (self.events.get(id), self.point_of(id));
        let follows_values = match self.action(id) {
            _ if event.nature() != Nature::Executed || self.is_passing(event) => {
                return String::new();
            }
            Action::Assign { .. } | Action::Store(_) | Action::Return { .. } => {
                !point.listed.is_copy
            }
            Action::Branch | Action::Divide => true,
            // A load's value comes from a statement of its own.
            Action::Load(_) => false,
            _ => return String::new(),
        };
        let parents = self.events.parents(id);
        let parents = parents.filter(|(_, link)| match link {
            Link::Value => follows_values,
            Link::Extent => true,
            Link::Address | Link::Neighbour => false,
        });
        let mut operands: Vec<_> = parents.flat_map(|(it, _)| self.named_by(it)).collect();
        // An address tells something only beside the one that it is compared with.
        let is_address = |id: &EventId| {
            self.point_of(*id).listed.style == Style::Pointer && self.events.get(*id).value != 0
        };
        let is_test = matches!(self.action(id), Action::Branch);
        if !is_test || operands.iter().filter(|it| is_address(it)).count() != 2 {
            operands.retain(|it| !is_address(it));
        }
        let (own, mut notes) = (self.text(id), Vec::new());
        for operand in operands {
            let (name, Some(value)) = (self.text(operand), self.value(operand)) else { continue };
            let note = match name == own || name.replace("()", "(...)") == own {
                true if is_test || matches!(self.action(id), Action::Divide) => continue,
                true => format!("it was {value}"),
                false => format!("`{name}` = {value}"),
            };
            if (1..=LONGEST_NAME).contains(&name.len()) && !notes.contains(&note) {
                notes.push(note);
            }
        }
        notes.truncate(MOST_SHOWN);
        if notes.is_empty() { String::new() } else { format!(" ({})", notes.join(", ")) }
    }

    /// The event or, if it only holds a value on its way, those that it got it from.
    fn named_by(&self, id: EventId) -> Vec<EventId> {
        match self.action(id) {
            Action::Keep | Action::Merge { .. } => {
                let values = self.events.parents(id).filter(|(_, link)| *link == Link::Value);
                values.map(|(parent, _)| parent).collect()
            }
            _ => vec![id],
        }
    }
}
