//! What a run printed.

use rustc_hash::FxHashMap;

use crate::trace::events::EventId;

/// Enough of a piece to tell it from others in the output.
const SAMPLE_BYTES: usize = 8;

#[derive(Default)]
pub struct Printing {
    pub pieces: Vec<Piece>,
    /// What went to standard error: each event, and how many bytes.
    pub complaints: Vec<(EventId, u64)>,
    /// By the event that read each.
    pub quoted: FxHashMap<EventId, Quoted>,
    /// The last call of code that is not traced.
    pub last_stranger: EventId,
}

/// Bytes of standard output that one event printed.
#[derive(Clone, Copy)]
pub struct Piece {
    pub event: EventId,
    /// How many bytes traced code had printed by its end.
    pub end: u64,
    /// Its first bytes, where they are known.
    pub sample: [Option<u8>; SAMPLE_BYTES],
    /// The latest call of code that is not traced, if that came after the piece before.
    pub stranger: EventId,
}

/// A string that a function of the `printf` family read, with its terminator.
pub struct Quoted {
    /// Each write that made a part of it, with that part's length.
    pub writers: Vec<(EventId, u64)>,
    pub bytes: Vec<Option<u8>>,
}
