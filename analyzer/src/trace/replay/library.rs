//! Replays what the allocator, the string functions and input and output did.

use culprit_format::trace::table::Action;

use super::blocks::Block;
use super::memory::{Cell, Stamp};
use super::pointers::Lapse;
use super::step::Step;
use crate::trace::events::{EventId, Link, Nature};

/// As far past an address as a library is taken to reach.
const EXPOSED_BYTES: u64 = 1024;
/// Past this, only the start of a range is followed. Larger ones are address space, not data.
const MAX_BYTES: u64 = 1 << 32;

/// A call that failed has a null address or a negative length.
fn extent(address: u64, length: u64) -> u64 {
    if address == 0 || address as i64 == -1 || (length as i64) < 0 {
        0
    } else {
        length.min(MAX_BYTES)
    }
}

impl Step<'_> {
    pub fn effect(&mut self, action: &Action, a: u64, b: u64) {
        let [detail, position] = self.thread.detail;
        match *action {
            Action::Copy { bytes: Some(bytes), is_private } => {
                self.copy(a, b, bytes.into(), is_private)
            }
            Action::Copy { bytes: None, .. } => self.copy(a, b, extent(a, detail), false),
            Action::Read => {
                self.link_writers(a, extent(a, b), false);
                let read = self.restate_result();
                self.note_quoted(read, a, extent(a, b));
            }
            Action::Write => {
                let event = self.plain_event(b);
                self.fill(a, b, Stamp::new(event, false));
            }
            Action::Fill { has_detail } => {
                let stamp = Stamp::new(self.plain_event(b), true);
                let value = if has_detail { detail as u8 } else { 0 };
                self.process.memory.fill(a, extent(a, b), Cell { stamp, value });
                self.lose_words(a, extent(a, b), stamp.writer(), Lapse::Overwritten);
            }
            Action::Reserve => {
                let birth = self.plain_event(a);
                self.allocate(a, b, Stamp::new(birth, false));
                if self.setting.follows_pointers {
                    self.thread.reserved.push(Block { start: a, bytes: b, birth, release: 0 });
                }
            }
            Action::Allocate { is_zeroed } => {
                let birth = self.plain_event(a);
                self.allocate(a, b, Stamp::new(birth, is_zeroed));
                self.lose_value(birth, birth, Lapse::Unkept);
            }
            Action::Reallocate => self.reallocate(detail, a, b),
            Action::Release => {
                let event = self.plain_event(a);
                self.release(a, event);
            }
            Action::Open if Some(b) == self.setting.input_fingerprint => {
                _ = self.process.inputs.insert(a, 0)
            }
            Action::Open => _ = self.process.inputs.remove(&a),
            Action::Seek { is_relative } => {
                if let Some(position) = self.process.inputs.get_mut(&a) {
                    *position = if is_relative { position.wrapping_add(b) } else { b };
                }
            }
            Action::Input => self.take(detail, position, a, b),
            Action::Output => self.print(detail, a, extent(1, b)),
            _ => {}
        }
    }

    /// Untraced code has had an address. A write to bytes of known value will show when they are
    /// read; of the others, it can only be said that it may have written them.
    pub fn expose(&mut self, address: u64, call: EventId) {
        let Some(block) = self.process.blocks.holding(address).filter(|it| it.release == 0) else {
            return;
        };
        let call = *self.findings.events.get(call);
        self.each_run(
            address,
            EXPOSED_BYTES.min(block.end() - address),
            |step, stamp, start, length| {
                let is_exposed =
                    step.findings.events.get(stamp.writer()).nature() == Nature::Exposed;
                if !stamp.is_known() && !stamp.is_input() && !is_exposed {
                    step.events().link(stamp.writer(), Link::Value);
                    let event = step.events().push(
                        call.point(),
                        Nature::Exposed,
                        [call.branch, call.call],
                        0,
                    );
                    step.fill(start, length, Stamp::new(event, false));
                }
            },
        );
    }

    /// libFuzzer has read the input into a block of its own, and passes its address and size.
    pub fn receive_fuzzer_input(&mut self, address: u64, bytes: u64) {
        if Some(bytes) == self.setting.input_bytes {
            let entry = self.thread.top().first_point;
            let event = self.events().push_source(entry, Nature::Piece, 0, address);
            self.findings.input_offsets.insert(event, (event, address.wrapping_neg()));
            self.allocate(address, bytes, Stamp::of_input(event));
        }
    }

    /// Adds an event with the value of the call's result, which is the point's first input.
    fn restate_result(&mut self) -> EventId {
        let result = self.thread.latest_event;
        let value = self.findings.events.get(result).value;
        self.plain_event(value)
    }

    fn fill(&mut self, address: u64, length: u64, stamp: Stamp) {
        self.process.memory.fill(address, extent(address, length), Cell { stamp, value: 0 });
    }

    fn allocate(&mut self, address: u64, bytes: u64, stamp: Stamp) {
        if extent(address, 1) != 0 {
            self.process.blocks.add(address, bytes, stamp.writer());
            self.fill(address, bytes, stamp);
        }
    }

    /// The bytes keep their values, by which a later write of untraced code is noticed.
    fn release(&mut self, address: u64, event: EventId) {
        if let Some(block) = self.process.blocks.release(address, event) {
            let freed =
                |cell: Cell| Cell { stamp: Stamp::new(event, cell.stamp.is_known()), ..cell };
            self.process.memory.update(address, extent(address, block.bytes), freed);
            self.lose_words(address, block.bytes, event, Lapse::Freed);
            if self.setting.follows_pointers {
                self.findings.released.push((block.birth, event));
            }
        }
    }

    /// The contents move with their writers. One event is the birth and the release.
    fn reallocate(&mut self, old: u64, new: u64, bytes: u64) {
        let kept = self.process.blocks.around(old).filter(|block| block.start == old);
        let kept = kept.map_or(0, |block| extent(new, block.bytes.min(bytes)));
        let event = self.plain_event(new);
        if new == 0 && bytes != 0 {
            return;
        }
        if new == old {
            self.process.blocks.add(new, bytes, event);
            return self.fill(new + kept, bytes - kept, Stamp::new(event, false));
        }
        let mut values = Vec::new();
        self.process.memory.values(old, kept, &mut values);
        self.allocate(new, bytes, Stamp::new(event, false));
        self.copy_words(new, old, kept, event);
        self.each_run(old, kept, |step, stamp, start, length| {
            let offset = start - old;
            let values = &values[offset as usize..][..length as usize];
            let stamp = match step.findings.input_offsets.get(&stamp.writer()).copied() {
                Some((reader, shift)) if stamp.is_input() => {
                    let moved = step.event_of(Nature::Piece, new);
                    let shift = shift.wrapping_add(old).wrapping_sub(new);
                    step.findings.input_offsets.insert(moved, (reader, shift));
                    stamp.by(moved)
                }
                _ => stamp,
            };
            step.process.memory.store(new + offset, values, stamp);
        });
        self.set_own_register(event);
        self.release(old, event);
        self.lose_value(event, event, Lapse::Unkept);
    }

    fn take(&mut self, descriptor: u64, position: u64, to: u64, length: u64) {
        let length = extent(1, length);
        let offset = self.process.inputs.get_mut(&descriptor).map(|current| match position {
            u64::MAX => std::mem::replace(current, current.wrapping_add(length)),
            _ => position,
        });
        let offset =
            offset.filter(|offset| self.setting.input_bytes.is_some_and(|all| *offset < all));
        match offset {
            Some(offset) if to == 0 => {
                let byte = self.input_byte(self.thread.latest_event, offset);
                self.events().link(byte, Link::Value);
                self.restate_result();
            }
            None if to == 0 => _ = self.restate_result(),
            Some(offset) => {
                let event = self.plain_event(length);
                self.findings.input_offsets.insert(event, (event, offset.wrapping_sub(to)));
                self.fill(to, length, Stamp::of_input(event));
            }
            // Fresh memory from `mmap` has no file.
            None if descriptor as i32 == -1 && position != u64::MAX => {}
            None => {
                let event = self.plain_event(length);
                self.fill(to, length, Stamp::new(event, false));
            }
        }
    }
}
