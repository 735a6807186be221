//! Where the pointers to heap blocks are, and where the latest to each was lost.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::blocks::{Block, Blocks};
use crate::trace::events::EventId;

/// How a pointer ceased to be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lapse {
    Overwritten,
    /// It was in a local, whose function ended.
    OutOfScope,
    /// It was in a block that was freed.
    Freed,
    /// It was a call's result.
    Unkept,
}

#[derive(Clone, Copy)]
pub struct Loss {
    pub event: EventId,
    /// The event that put the pointer where it was.
    pub holder: EventId,
    pub lapse: Lapse,
}

/// A block that lived to the end of the run.
#[derive(Clone, Copy)]
pub struct Unreleased {
    pub birth: EventId,
    /// The latest, if pointers were followed.
    pub loss: Option<Loss>,
    /// The write of a pointer to it that is still in memory, outside the block itself.
    pub holder: Option<EventId>,
}

/// Blocks are known by their addresses, which growing in place does not change.
#[derive(Clone, Default)]
pub struct Pointers {
    /// For each word of memory that points into a block: that block, and the word's write.
    pub words: BTreeMap<u64, (u64, EventId)>,
    pub losses: FxHashMap<u64, Loss>,
}

impl Pointers {
    pub fn unreleased(&self, blocks: &Blocks) -> Vec<Unreleased> {
        let is_outside = |word: u64, start| blocks.holding(word).is_none_or(|it| it.start != start);
        let held = self.words.iter().filter(|(word, (start, _))| is_outside(**word, *start));
        let holders: FxHashMap<_, _> = held.map(|(_, holder)| *holder).collect();
        let describe = |block: &Block| Unreleased {
            birth: block.birth,
            loss: self.losses.get(&block.start).copied(),
            holder: holders.get(&block.start).copied().filter(|holder| *holder > block.birth),
        };
        blocks.live().map(describe).collect()
    }

    pub fn take(&mut self, address: u64, length: u64) -> Vec<(u64, (u64, EventId))> {
        let words = self.within(address, length);
        words.iter().for_each(|(word, _)| _ = self.words.remove(word));
        words
    }

    pub fn within(&self, address: u64, length: u64) -> Vec<(u64, (u64, EventId))> {
        let words = self.words.range(address..address.saturating_add(length));
        words.map(|(word, held)| (*word, *held)).collect()
    }
}
