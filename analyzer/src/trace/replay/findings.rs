//! What a replay leaves.

use rustc_hash::FxHashMap;

use super::blocks::Block;
use super::memory::Stamp;
use crate::trace::events::{EventId, Events};

#[derive(Default)]
pub struct Findings {
    pub events: Events,
    pub failure: Option<Failure>,
    /// Where the thread that ran last stood.
    pub end: EventId,
    /// The births of the blocks that were never released.
    pub unreleased: Vec<EventId>,
    /// What went to standard output: each piece's event, and the offset of its end.
    pub output: Vec<(EventId, u64)>,
    /// For an event that placed bytes of the input: the one that read them, and what to add to an
    /// address to get an offset.
    pub(super) input_offsets: FxHashMap<EventId, (EventId, u64)>,
    /// Buffers, kept to spare the allocator.
    pub(super) runs: Vec<(Stamp, u64)>,
    pub(super) values: Vec<u8>,
}

#[derive(Clone)]
pub struct Failure {
    pub event: EventId,
    /// The address that could not be used, if one is known.
    pub address: Option<u64>,
    /// The block that it is in or near.
    pub block: Option<Block>,
    /// Whether the event is a write over a return address, which failed later.
    pub has_smashed: bool,
    /// Whether a sanitizer reported it, after which nothing else counts.
    pub(super) is_report: bool,
    pub(super) lane: usize,
    pub(super) depth: usize,
    pub(super) next_event: EventId,
}
