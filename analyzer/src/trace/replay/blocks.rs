//! The blocks of the heap and the stack, each with its size, birth and release.

use std::collections::BTreeMap;

use crate::trace::events::EventId;

/// Further than this from a block, an address says nothing about it.
const NEAR: u64 = 4096;

#[derive(Clone, Copy)]
pub struct Block {
    pub start: u64,
    pub bytes: u64,
    pub birth: EventId,
    /// 0 while it lives.
    pub release: EventId,
}

/// A released block is kept until its memory is used again.
#[derive(Clone, Default)]
pub struct Blocks(BTreeMap<u64, Block>);

impl Block {
    pub fn end(&self) -> u64 {
        self.start.saturating_add(self.bytes)
    }
}

impl Blocks {
    pub fn add(&mut self, start: u64, bytes: u64, birth: EventId) {
        let block = Block { start, bytes, birth, release: 0 };
        // A local is usually where it was in the last call.
        if let Some(same) = self.0.get_mut(&start).filter(|old| old.bytes == bytes) {
            *same = block;
            return;
        }
        while let Some(old) =
            self.at_or_before(block.end().saturating_sub(1)).filter(|old| old.end() > start)
        {
            self.0.remove(&old.start);
        }
        self.0.insert(start, block);
    }

    /// Returns the block, unless none lives there.
    pub fn release(&mut self, start: u64, release: EventId) -> Option<Block> {
        let block = self.0.get_mut(&start).filter(|block| block.release == 0)?;
        block.release = release;
        Some(*block)
    }

    fn at_or_before(&self, address: u64) -> Option<Block> {
        self.0.range(..=address).next_back().map(|(_, block)| *block)
    }

    pub fn holding(&self, address: u64) -> Option<Block> {
        self.at_or_before(address).filter(|block| address < block.end())
    }

    pub fn live(&self) -> impl Iterator<Item = &Block> {
        self.0.values().filter(|block| block.release == 0)
    }

    /// The block that holds an address, or else the one that it lies just outside.
    pub fn around(&self, address: u64) -> Option<Block> {
        let before =
            self.at_or_before(address).map(|it| (address.saturating_sub(it.end() - 1), it));
        let after = self.0.range(address..).next().map(|(start, it)| (start - address, *it));
        let nearest = before.into_iter().chain(after).min_by_key(|(distance, _)| *distance)?;
        (nearest.0 < NEAR).then_some(nearest.1)
    }
}
