//! A compressed section of a batch.

use crate::error::{Flaw, Parsed, require};
use crate::wire::{Reader, put_counted, put_varint};

const LEVEL: i32 = 3;
/// A section that would compress further is padded, so that no small file can ask for much memory.
const MAX_RATIO: usize = 256;

pub fn compress(contents: &[u8]) -> Vec<u8> {
    let frame = zstd::bulk::compress(contents, LEVEL).expect("the buffer is large enough");
    let mut section = Vec::with_capacity(frame.len() + 20);
    put_varint(&mut section, contents.len() as u64);
    put_counted(&mut section, &frame);
    section.resize(section.len().max(contents.len().div_ceil(MAX_RATIO)), 0);
    section
}

pub fn decompress(section: &[u8]) -> Parsed<Vec<u8>> {
    let mut reader = Reader(section);
    let length = reader.varint()? as usize;
    require(length.div_ceil(MAX_RATIO) <= section.len(), "a section claims too great a length")?;
    let contents = zstd::bulk::decompress(reader.counted()?, length).ok();
    let whole = contents.filter(|contents| contents.len() == length);
    whole.ok_or_else(|| Flaw::damaged("a section does not decompress"))
}
