//! What a replay leaves.

use rustc_hash::FxHashMap;

use super::blocks::Block;
use super::memory::Stamp;
use super::pointers::Unreleased;
use super::printed::Printing;
use crate::trace::events::{EventId, Events};

#[derive(Default)]
pub struct Findings {
    pub events: Events,
    pub failure: Option<Failure>,
    /// Where the thread that ran last stood.
    pub end: EventId,
    pub unreleased: Vec<Unreleased>,
    /// The birth and the release of each other heap block, if pointers were followed.
    pub released: Vec<(EventId, EventId)>,
    pub printing: Printing,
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
