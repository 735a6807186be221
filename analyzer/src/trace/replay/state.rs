//! Where each thread and process stands, at one moment of a replay.

use std::ops::Range;

use culprit_format::trace::fingerprint;
use culprit_format::trace::log::Record;
use rustc_hash::FxHashMap;

use super::blocks::{Block, Blocks};
use super::memory::Memory;
use super::pointers::Pointers;
use crate::trace::code::{FunctionId, PointId};
use crate::trace::events::EventId;
use crate::trace::regions::Place;

/// What the replay must be told of the run.
#[derive(Clone, Copy, Default)]
pub struct Setting {
    pub(super) input_bytes: Option<u64>,
    pub(super) input_fingerprint: Option<u64>,
    pub(super) input_is_standard: bool,
    pub(super) follows_pointers: bool,
    pub(super) most_records: Option<u64>,
}

impl Setting {
    /// For a run that was given `input`, as its standard input or else as a file.
    pub fn with_input(input: &[u8], is_standard: bool) -> Self {
        let bytes = input.len() as u64;
        let input_fingerprint = Some(fingerprint(bytes, input));
        Self {
            input_bytes: Some(bytes),
            input_fingerprint,
            input_is_standard: is_standard,
            ..Self::default()
        }
    }

    /// Leaves out the records after so many, as if the run had been stopped there.
    pub fn ending_after(self, most_records: Option<u64>) -> Self {
        Self { most_records, ..self }
    }

    /// Whether to find out where each block's last pointer is lost, which slows the replay.
    pub fn following_pointers(self, follows_pointers: bool) -> Self {
        Self { follows_pointers, ..self }
    }
}

#[derive(Clone)]
pub struct Frame {
    pub function: FunctionId,
    /// The function's first point, and where the frame's registers start.
    pub first_point: PointId,
    pub registers: usize,
    /// 0 if the log has lost its entry.
    pub address: u64,
    /// The first event after its entry. A register that holds an earlier one is another frame's.
    pub entry: EventId,
    pub call: EventId,
    /// Whether the frame below called it, with no untraced code between.
    pub is_direct: bool,
    /// How many of the thread's open branches are its callers'.
    pub branches: usize,
    pub calling: Calling,
}

/// A frame's latest call.
#[derive(Clone, Copy, Default)]
pub struct Calling {
    pub event: EventId,
    pub is_pending: bool,
    pub is_traced: bool,
    /// Its first two pointers.
    pub pointers: [u64; 2],
    pub results: [EventId; 2],
}

#[derive(Clone, Default)]
pub struct Thread {
    pub process: usize,
    pub frames: Vec<Frame>,
    pub registers: Vec<EventId>,
    /// The branches that still decide what runs, innermost last.
    pub branches: Vec<(EventId, Place)>,
    /// The structs that the latest call passes by value.
    pub passed: Vec<u64>,
    pub detail: [u64; 2],
    /// The points that describe a function which the latest call did not reach.
    pub unreached: Range<PointId>,
    /// The latest call's result, and the unknown call before it.
    pub result: EventId,
    pub earlier_unknown_call: EventId,
    /// Its latest record, with its point and the event that it made.
    pub latest: Option<(PointId, Record)>,
    pub latest_event: EventId,
    /// The address and the entry of the frame that it left last.
    pub left: (u64, EventId),
    /// Its locals that are in memory, the newest last, if pointers are followed.
    pub reserved: Vec<Block>,
}

/// A unit's table, where a process has it.
#[derive(Clone)]
pub struct Loaded {
    pub address: u64,
    pub points: Range<PointId>,
}

#[derive(Clone, Default)]
pub struct Process {
    pub id: u64,
    /// The latest module's last.
    pub units: Vec<Loaded>,
    pub memory: Memory,
    pub blocks: Blocks,
    pub pointers: Pointers,
    /// The descriptors that read the input, each with its position.
    pub inputs: FxHashMap<u64, u64>,
    /// The latest call of code that is neither traced nor modelled.
    pub latest_unknown_call: EventId,
    /// The arguments of the threads that have yet to start.
    pub thread_arguments: Vec<EventId>,
}

impl Loaded {
    #[inline]
    pub fn point_at(&self, address: u64) -> Option<PointId> {
        let index = address.wrapping_sub(self.address);
        (index < self.points.len() as u64).then(|| self.points.start + index as PointId)
    }
}

impl Thread {
    #[inline]
    pub fn top(&self) -> &Frame {
        self.frames.last().expect("every record is given a frame")
    }

    #[inline]
    pub fn top_mut(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("every record is given a frame")
    }

    /// Leaves that many frames.
    pub fn unwind_to(&mut self, depth: usize) {
        if let Some(first_gone) = self.frames.get(depth) {
            self.branches.truncate(first_gone.branches);
        }
        self.frames.truncate(depth);
    }
}
