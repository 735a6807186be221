//! How the runner steers a program: forcing and the fork server.
//!
//! The runner shares one [`Control`] block per worker, in a memory file sealed against resizing.
//! The runtime accepts nothing else, so no file on disk can force a program.

use bytemuck::{Pod, Zeroable};

pub const MAGIC: [u8; 8] = *b"CULPCTRL";
pub const MAX_FORCES: usize = 64;

/// One counter whose evaluations are overruled. Nothing is recorded in it.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
pub struct Force {
    pub unit: u64,
    /// Of a cell or range, within the unit's counters.
    pub offset: u64,
    /// For a range: keys outside `least..=greatest` become `substitute`.
    pub least: u64,
    pub greatest: u64,
    pub substitute: u64,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Control {
    pub magic: [u8; 8],
    pub version: u32,
    pub force_count: u32,
    pub forces: [Force; MAX_FORCES],
    /// Counted by the program: the evaluations that a force could overrule.
    pub forcible: u64,
    /// Only those whose count, from 0, lies in `force_from..force_until` are overruled.
    pub force_from: u64,
    pub force_until: u64,
}
