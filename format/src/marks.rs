//! The runs that a program marks with `culprit.h`.
//!
//! A process appends each finished run to `RUN_ID.marks`, beside its dump, as a [`RecordHeader`] and
//! a payload. The payload is a whole [`crate::dump`] of that run with the zeroes left out: for each
//! 64-bit word that is not 0, how many words were skipped and then the word, both in LEB128. Runs
//! that have not finished are listed in the header of the process's own dump.

use bytemuck::{Pod, Zeroable};

pub const MAGIC: [u8; 8] = *b"CULPMARK";
/// How many unfinished runs a dump can name.
pub const LISTED_OPEN_RUNS: usize = 16;
/// The most that one word adds to a payload.
pub const MAX_WORD_BYTES: usize = 20;

/// The values of [`crate::dump::Header::marking`].
pub mod marking {
    /// The process is one run.
    pub const NONE: u32 = 0;
    /// The process counts beside its marked runs only if it crashed outside them.
    pub const MARKS: u32 = 1;
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct OpenRun {
    /// The id that its record will have.
    pub run: [u8; 16],
    /// Nanoseconds since 1970; 0 if this entry is free.
    pub started: u64,
    /// Cut to fit, or padded with NULs.
    pub name: [u8; 104],
}

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
pub struct RecordHeader {
    pub magic: [u8; 8],
    pub version: u32,
    pub payload_bytes: u32,
    pub checksum: u64,
}

impl RecordHeader {
    pub fn of(payload: &[u8]) -> Self {
        // FNV-1a, which costs the runtime a dozen instructions.
        let step = |hash: u64, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        Self {
            magic: MAGIC,
            version: crate::version::STORE,
            payload_bytes: payload.len() as u32,
            checksum: payload.iter().fold(0xcbf2_9ce4_8422_2325, step),
        }
    }
}

/// Writes a payload into a buffer that has [`MAX_WORD_BYTES`] for each word.
pub struct Encoder<'a> {
    buffer: &'a mut [u8],
    used: usize,
    next_index: usize,
}

impl<'a> Encoder<'a> {
    pub fn new(buffer: &'a mut [u8]) -> Self {
        Self { buffer, used: 0, next_index: 0 }
    }

    /// Indices must ascend.
    pub fn word(&mut self, index: usize, word: u64) {
        if word != 0 {
            self.number((index - self.next_index) as u64);
            self.number(word);
            self.next_index = index + 1;
        }
    }

    pub fn finish(self) -> &'a [u8] {
        &self.buffer[..self.used]
    }

    fn number(&mut self, mut number: u64) {
        loop {
            let more = number >= 0x80;
            self.buffer[self.used] = number as u8 & 0x7f | u8::from(more) << 7;
            self.used += 1;
            number >>= 7;
            if !more {
                return;
            }
        }
    }
}

/// The index and value of each word in a payload, up to the first that is malformed.
pub fn words(payload: &[u8]) -> impl Iterator<Item = (usize, u64)> {
    let mut bytes = payload.iter();
    let mut next_index = 0usize;
    core::iter::from_fn(move || {
        let index = next_index.checked_add(usize::try_from(number(&mut bytes)?).ok()?)?;
        next_index = index.checked_add(1)?;
        Some((index, number(&mut bytes)?))
    })
}

fn number(bytes: &mut core::slice::Iter<u8>) -> Option<u64> {
    let mut number = 0;
    for (shift, byte) in (0..u64::BITS).step_by(7).zip(bytes) {
        number |= u64::from(byte & 0x7f) << shift;
        if byte & 0x80 == 0 {
            return Some(number);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_come_back_without_the_zeroes() {
        let written = [(0, 1), (1, 0), (2, 0x80), (200, u64::MAX), (1 << 40, 0x7f)];
        let mut buffer = [0; 5 * MAX_WORD_BYTES];
        let mut encoder = Encoder::new(&mut buffer);
        written.iter().for_each(|&(index, word)| encoder.word(index, word));
        assert!(words(encoder.finish()).eq(written.into_iter().filter(|&(_, word)| word != 0)));
    }

    #[test]
    fn a_cut_or_endless_number_ends_the_words() {
        assert!(words(&[0, 5, 1, 0x80]).eq([(0, 5)]));
        assert_eq!(words(&[0xff; 40]).count(), 0);
    }
}
