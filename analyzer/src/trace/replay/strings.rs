//! Follows a `std::string` through its methods, whose insides are not traced.
//!
//! The first word of the object stands for its text, and has the call that last changed that.

use super::memory::{Cell, Stamp};
use super::state::Calling;
use super::step::Step;
use crate::trace::code::STRING_METHOD;
use crate::trace::events::{Link, Nature};

const WORD: u64 = 8;
/// `substr` is given the string that it makes before its own.
const SETTERS: [&str; 5] = ["basic_string", "operator=", "assign", "clear", "substr"];
const CHANGERS: [&str; 8] =
    ["operator+=", "append", "push_back", "pop_back", "insert", "erase", "replace", "resize"];

impl<'a> Step<'a> {
    fn string_method(&self, calling: Calling) -> Option<&'a str> {
        let (code, [this, _]) = (self.code, calling.pointers);
        let call = code.point(self.findings.events.get(calling.event).point());
        code.text(call.function, call.listed.text).strip_prefix(STRING_METHOD).filter(|_| this != 0)
    }

    /// Gives the result of a method the strings that it read.
    pub fn link_strings(&mut self, calling: Calling) {
        let Some(method) = self.string_method(calling) else { return };
        for address in calling.pointers.into_iter().skip(usize::from(SETTERS.contains(&method))) {
            if address != 0 {
                self.link_writers(address, WORD, false);
            }
        }
    }

    /// Comes after the result's event. Returns whether the call was of a string's method.
    pub fn change_string(&mut self, calling: Calling) -> bool {
        let Some(method) = self.string_method(calling) else { return false };
        if SETTERS.contains(&method) || CHANGERS.contains(&method) {
            let (call, result) = (*self.findings.events.get(calling.event), self.thread.result);
            let sources: Vec<_> = self.findings.events.parents(result).collect();
            sources.into_iter().for_each(|(source, _)| self.events().link(source, Link::Value));
            let event =
                self.events().push(call.point(), Nature::Exposed, [call.branch, call.call], 0);
            let cell = Cell { stamp: Stamp::new(event, false), value: 0 };
            self.process.memory.fill(calling.pointers[0], WORD, cell);
        }
        true
    }
}
