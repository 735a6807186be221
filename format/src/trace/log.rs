//! The log file: a [`Header`], a ring of [`Record`]s, and a copy of each module's tables.
//!
//! The runner makes the file. Every thread and process of the run maps it, and takes the next
//! record with one atomic addition, so the records are in one order.

use bytemuck::{Pod, Zeroable};

pub const MAGIC: [u8; 8] = *b"CULPTRAC";
pub const MAX_MODULES: usize = 256;
pub const MAX_LANES: usize = 8192;
/// Where the ring starts.
pub const RECORDS_OFFSET: usize = size_of::<Header>().next_multiple_of(4096);
/// A record's lane is kept above the bits of its point's address.
pub const LANE_SHIFT: u32 = 48;
/// Stands for a point in the record that the runtime appends when it sees a failure.
pub const FAILURE_POINT: u64 = 1;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Header {
    pub magic: [u8; 8],
    pub version: u64,
    /// How many records the ring holds: a power of two.
    pub capacity: u64,
    /// How many were ever appended.
    pub appended: u64,
    /// The bytes of tables after the ring.
    pub table_bytes: u64,
    /// These two go on counting when their lists are full.
    pub module_count: u64,
    pub lane_count: u64,
    pub modules: [Module; MAX_MODULES],
    pub lanes: [Lane; MAX_LANES],
}

/// The trace section of an executable or library, as one process loaded it.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Module {
    pub address: u64,
    pub bytes: u64,
    /// Where its copy is, counted from the end of the ring.
    pub offset: u64,
    /// How many records had been appended when it was loaded.
    pub since: u64,
    pub process: u64,
}

/// One thread of one process. Lanes are numbered from 1.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Lane {
    pub thread: u64,
    pub process: u64,
    /// The lane that called `fork`, for the thread that came out of it. Otherwise 0.
    pub forked_from: u64,
    /// How many records had been appended when it began.
    pub since: u64,
}

/// What `a` and `b` hold depends on the point's action.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Record {
    /// The address of the unit's table plus the point's number in it, and the lane.
    pub point: u64,
    pub a: u64,
    pub b: u64,
}

impl Header {
    pub const fn tables_offset(capacity: u64) -> u64 {
        RECORDS_OFFSET as u64 + capacity * size_of::<Record>() as u64
    }
}
