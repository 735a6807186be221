//! Follows the pointers to heap blocks, to tell where the last one to each was lost.
//!
//! It costs a search for every word that is stored, so it is done only for a run that leaks.

use culprit_format::trace::table::Action;

use super::pointers::{Lapse, Loss};
use super::step::Step;
use crate::trace::events::{EventId, Nature};

const POINTER_BYTES: u64 = 8;

impl Step<'_> {
    /// The start of the live heap block that a value points into.
    fn pointee(&self, value: u64) -> Option<u64> {
        let block = self.process.blocks.holding(value).filter(|block| block.release == 0)?;
        let birth = self.code.point(self.findings.events.get(block.birth).point());
        matches!(birth.listed.action, Action::Allocate { .. } | Action::Reallocate)
            .then_some(block.start)
    }

    /// The pointer that `holder` left in a register or returned, if it is one, is gone.
    pub fn lose_value(&mut self, holder: EventId, event: EventId, lapse: Lapse) {
        let held = self.findings.events.get(holder);
        if self.setting.follows_pointers
            && held.nature() == Nature::Executed
            && event != 0
            && let Some(start) = self.pointee(held.value)
        {
            self.process.pointers.losses.insert(start, Loss { event, holder, lapse });
        }
    }

    pub fn lose_words(&mut self, address: u64, length: u64, event: EventId, lapse: Lapse) {
        if self.setting.follows_pointers {
            for (_, (start, holder)) in self.process.pointers.take(address, length) {
                self.process.pointers.losses.insert(start, Loss { event, holder, lapse });
            }
        }
    }

    pub fn store_word(&mut self, address: u64, bytes: u64, value: u64, event: EventId) {
        self.lose_words(address, bytes, event, Lapse::Overwritten);
        if let Some(start) = (bytes == POINTER_BYTES).then(|| self.pointee(value)).flatten() {
            self.process.pointers.words.insert(address, (start, event));
        }
    }

    /// A copied pointer keeps the write that first stored it, which names it best.
    pub fn copy_words(&mut self, to: u64, from: u64, length: u64, event: EventId) {
        if self.setting.follows_pointers {
            let copied = self.process.pointers.within(from, length);
            self.lose_words(to, length, event, Lapse::Overwritten);
            let moved = |(word, held): (u64, _)| (to.wrapping_add(word - from), held);
            self.process.pointers.words.extend(copied.into_iter().map(moved));
        }
    }

    /// The frames from `depth` up are about to end, at `event`.
    pub fn lose_frames(&mut self, depth: usize, event: EventId) {
        for depth in (depth..self.thread.frames.len()).rev() {
            let frame = &self.thread.frames[depth];
            let (function, entry) = (self.code.function(frame.function), frame.entry);
            let locals = &self.thread.registers[frame.registers..][function.points.len()..];
            let held = locals[..function.locals.len()].iter().filter(|holder| **holder >= entry);
            let mut held = Vec::from_iter(held.copied());
            // Of several locals with one pointer, the first to get it is noted last.
            held.sort_unstable_by(|a, b| b.cmp(a));
            held.into_iter().for_each(|holder| self.lose_value(holder, event, Lapse::OutOfScope));
            while let Some(local) = self.thread.reserved.pop_if(|local| local.birth >= entry) {
                self.lose_words(local.start, local.bytes, event, Lapse::OutOfScope);
            }
        }
    }

    /// The top frame's latest event, which is on the line by which it is leaving.
    pub fn latest_of_frame(&self) -> EventId {
        let (events, latest) = (&self.findings.events, self.thread.latest_event);
        let mut stack = std::iter::once(latest).chain(events.calls(latest));
        stack.find(|event| events.get(*event).call == self.thread.top().call).unwrap_or(latest)
    }
}
