//! Replays loads, stores and copies.

use culprit_format::trace::table::{Access, Action};

use super::memory::{Cell, Stamp};
use super::step::Step;
use crate::trace::events::{EventId, Link, Nature};

/// The bytes that an access touches, counted from its address.
fn touched(access: &Access) -> std::ops::Range<usize> {
    match access.mask {
        0 => 0..access.bytes as usize,
        mask => mask.trailing_zeros() as usize / 8..8 - mask.leading_zeros() as usize / 8,
    }
}

/// A bit-field's own value, given its word.
fn field(access: &Access, word: u64) -> u64 {
    if access.mask == 0 { word } else { (word & access.mask) >> access.mask.trailing_zeros() }
}

impl Step<'_> {
    #[inline]
    pub fn load(&mut self, address: u64, value: u64, access: &Access) {
        let bytes = touched(access);
        let (start, word) = (address.wrapping_add(bytes.start as u64), value.to_le_bytes());
        if !access.has_value {
            self.link_writers(start, bytes.len() as u64, access.is_private);
        } else if let Some(stamp) = self.process.memory.sole_stamp(start, &word[bytes.clone()]) {
            self.link_writer(stamp, start, access);
        } else {
            self.load_each_byte(start, &word[bytes], access);
        }
        self.plain_event(field(access, value));
    }

    /// A byte that is not what its writer left has been written since, by code that is not traced.
    fn load_each_byte(&mut self, start: u64, values: &[u8], access: &Access) {
        let cells = |step: &mut Self, offset: usize| {
            step.process.memory.get(start.wrapping_add(offset as u64))
        };
        // One byte that differs gives away a write of the whole value, most of whose bytes may not.
        let mut outside = 0;
        for (offset, value) in values.iter().enumerate() {
            let cell = cells(self, offset);
            if outside == 0
                && cell.stamp.is_known()
                && cell.value != *value
                && self.is_overwritten(cell.stamp, access)
            {
                let (id, call) = (self.id, self.thread.top().call);
                let suspect = self.process.latest_unknown_call;
                let suspect = if suspect > cell.stamp.writer() { suspect } else { 0 };
                outside = self.events().push_source(id, Nature::Outside, call, suspect.into());
            }
        }
        let mut linked = None;
        for (offset, &value) in values.iter().enumerate() {
            let stamp =
                if outside == 0 { cells(self, offset).stamp } else { Stamp::new(outside, true) };
            let address = start.wrapping_add(offset as u64);
            if linked.replace(stamp.known()) != Some(stamp.known()) {
                self.link_writer(stamp, address, access);
            }
            self.process.memory.set(address, Cell { stamp: stamp.known(), value });
        }
    }

    /// Leaves out the allocator's own notes in a freed block, and what earlier frames left.
    fn is_overwritten(&self, stamp: Stamp, access: &Access) -> bool {
        let writer = self.code.point(self.findings.events.get(stamp.writer()).point());
        let is_release = matches!(writer.listed.action, Action::Release | Action::Reallocate);
        let is_still_free = is_release && self.process.latest_unknown_call < stamp.writer();
        !is_still_free && !self.is_stale(stamp, access.is_private)
    }

    #[inline]
    fn is_stale(&self, stamp: Stamp, is_private: bool) -> bool {
        is_private && stamp.writer() < self.thread.top().entry
    }

    #[inline]
    fn link_writer(&mut self, stamp: Stamp, address: u64, access: &Access) {
        let mut writer = stamp.writer();
        while access.mask != 0 && self.mask_of(writer).is_some_and(|mask| mask & access.mask == 0) {
            writer = self.findings.events.parent(writer, Link::Neighbour).unwrap_or(0);
        }
        self.link_stamp(stamp.by(writer), address, access.is_private);
    }

    #[inline]
    fn link_stamp(&mut self, stamp: Stamp, address: u64, is_private: bool) {
        if self.is_stale(stamp, is_private) {
            return;
        }
        if stamp.is_input()
            && let Some(&(reader, shift)) = self.findings.input_offsets.get(&stamp.writer())
        {
            let byte = self.input_byte(reader, address.wrapping_add(shift));
            self.events().link(byte, Link::Value);
            if reader == stamp.writer() {
                return;
            }
        }
        self.events().link(stamp.writer(), Link::Value);
    }

    pub fn input_byte(&mut self, reader: EventId, offset: u64) -> EventId {
        let reader = *self.findings.events.get(reader);
        self.events().push_source(reader.point(), Nature::InputByte, reader.call, offset)
    }

    /// Visits each run of bytes that have one writer, with its address and length.
    pub fn each_run(
        &mut self,
        address: u64,
        length: u64,
        mut visit: impl FnMut(&mut Self, Stamp, u64, u64),
    ) {
        let mut runs = std::mem::take(&mut self.findings.runs);
        self.process.memory.runs(address, length, &mut runs);
        let mut start = address;
        for (stamp, length) in runs.drain(..) {
            visit(self, stamp, start, length);
            start = start.wrapping_add(length);
        }
        self.findings.runs = runs;
    }

    pub fn link_writers(&mut self, address: u64, length: u64, is_private: bool) {
        self.each_run(address, length, |step, stamp, start, _| {
            step.link_stamp(stamp, start, is_private)
        });
    }

    /// The bits that an event wrote, if it wrote a bit-field.
    fn mask_of(&self, event: EventId) -> Option<u64> {
        match self.code.point(self.findings.events.get(event).point()).listed.action {
            Action::Store(Access { mask: mask @ 1.., .. }) => Some(mask),
            _ => None,
        }
    }

    #[inline]
    pub fn store(&mut self, address: u64, value: u64, access: &Access) {
        let bytes = touched(access);
        let start = address.wrapping_add(bytes.start as u64);
        if access.mask != 0 {
            let mut earlier = self.process.memory.get(start).stamp.writer();
            if self.mask_of(earlier) == Some(access.mask) {
                earlier = self.findings.events.parent(earlier, Link::Neighbour).unwrap_or(0);
            }
            self.events().link(earlier, Link::Neighbour);
        }
        let stamp = Stamp::new(self.plain_event(field(access, value)), access.has_value);
        if self.setting.follows_pointers {
            self.store_word(start, bytes.len() as u64, value, stamp.writer());
        }
        if access.has_value {
            self.process.memory.store(start, &value.to_le_bytes()[bytes], stamp);
        } else {
            self.process.memory.fill(start, bytes.len() as u64, Cell { stamp, value: 0 });
        }
    }

    /// Each run of the source's bytes gets an event, so that its writer is not mixed with others.
    pub fn copy(&mut self, to: u64, from: u64, length: u64, is_private: bool) {
        let mut values = std::mem::take(&mut self.findings.values);
        self.process.memory.values(from, length, &mut values);
        let mut nature = Nature::Executed;
        self.each_run(from, length, |step, stamp, start, length| {
            let stamp = if step.is_stale(stamp, is_private) { Stamp::default() } else { stamp };
            let offset = start.wrapping_sub(from);
            let values = &values[offset as usize..][..length as usize];
            step.events().link(stamp.writer(), Link::Value);
            step.link_all(&step.point.listed.inputs);
            let event = step.event_of(std::mem::replace(&mut nature, Nature::Piece), length);
            if stamp.is_input()
                && let Some(&(reader, shift)) = step.findings.input_offsets.get(&stamp.writer())
            {
                let shift = shift.wrapping_add(from).wrapping_sub(to);
                step.findings.input_offsets.insert(event, (reader, shift));
            }
            let target = to.wrapping_add(offset);
            if stamp.is_known() {
                step.process.memory.store(target, values, stamp.by(event));
            } else {
                step.process.memory.fill(target, length, Cell { stamp: stamp.by(event), value: 0 });
            }
        });
        self.copy_words(to, from, length, self.thread.latest_event);
        values.clear();
        self.findings.values = values;
    }

    /// Each run of the bytes gets an event. Returns them, each with its length.
    pub fn send(&mut self, from: u64, length: u64) -> Vec<(EventId, u64)> {
        let mut pieces = Vec::new();
        self.each_run(from, length, |step, stamp, start, length| {
            step.link_stamp(stamp, start, false);
            step.link_all(&step.point.listed.inputs);
            let nature = if pieces.is_empty() { Nature::Executed } else { Nature::Piece };
            pieces.push((step.event_of(nature, length), length));
        });
        pieces
    }
}
