//! Replays what a run printed.

use super::printed::{Piece, Quoted};
use super::step::Step;
use crate::trace::events::EventId;

const STANDARD_OUTPUT: u64 = 1;
const STANDARD_ERROR: u64 = 2;
/// Of a longer string that `printf` reads, nothing is kept.
const MAX_STRING_BYTES: u64 = 1024;

impl Step<'_> {
    pub fn print(&mut self, descriptor: u64, from: u64, length: u64) {
        if ![STANDARD_OUTPUT, STANDARD_ERROR].contains(&descriptor) {
            return;
        }
        let pieces = match from {
            0 => vec![(self.plain_event(length), length)],
            _ => self.send(from, length),
        };
        if descriptor == STANDARD_ERROR {
            return self.findings.printing.complaints.extend(pieces);
        }
        let mut address = from;
        for (event, length) in pieces {
            let sample = std::array::from_fn(|index| {
                let is_inside = from != 0 && (index as u64) < length;
                is_inside.then(|| self.known_byte(address.wrapping_add(index as u64))).flatten()
            });
            address = address.wrapping_add(length);
            let (before, end) =
                self.findings.printing.pieces.last().map_or((0, 0), |it| (it.event, it.end));
            let stranger = Some(self.process.latest_unknown_call).filter(|call| *call > before);
            let stranger = stranger.unwrap_or(0);
            self.findings.printing.pieces.push(Piece {
                event,
                end: end + length,
                sample,
                stranger,
            });
        }
    }

    /// Notes what a `read` of a library function found, if that function formats it.
    pub fn note_quoted(&mut self, read: EventId, address: u64, length: u64) {
        let name = self.code.text(self.point.function, self.point.listed.text);
        if length <= MAX_STRING_BYTES && name.ends_with("printf(...)") {
            let mut writers = Vec::new();
            self.each_run(address, length, |_, stamp, _, length| {
                writers.push((stamp.writer(), length))
            });
            let bytes = (0..length).map(|at| self.known_byte(address.wrapping_add(at))).collect();
            self.findings.printing.quoted.insert(read, Quoted { writers, bytes });
        }
    }

    fn known_byte(&mut self, address: u64) -> Option<u8> {
        let cell = self.process.memory.get(address);
        cell.stamp.is_known().then_some(cell.value)
    }
}
