//! How the runner steers a program: forcing and the fork server.
//!
//! The runner shares one [`Control`] block per worker, in a memory file sealed with `F_SEAL_SHRINK`
//! and `F_SEAL_GROW`, and names it in [`crate::names::CONTROL_VARIABLE`] as `/proc/PID/fd/N`. The
//! runtime accepts nothing else, so no file on disk can force a program. Every instrumented process
//! of the command maps the block and obeys its forces.
//!
//! # The fork server
//!
//! 1. The runner makes two pipes, fills in [`Control::offer`] and starts the command as it would
//!    for a single run. No descriptor is inherited: the server opens the pipes by their paths.
//! 2. A single-threaded process whose executable is instrumented and is the offered file takes the
//!    offer, in its first constructor, and writes a [`Hello`]. Any other command just runs.
//! 3. The runner maps the dump that the greeting names, and keeps a copy of it as it is now.
//! 4. For each run the runner restores that copy, sets the forces and [`Control::job`], and writes
//!    one byte. The server forks a child in a process group of its own, waits for it or for the
//!    timeout, kills what is left of the group, and writes a [`Reply`].
//! 5. When the request pipe closes, even in mid-run, the server kills the group and exits.
//!
//! Children inherit the server's folder, environment, limits and standard streams.
//! A child that loads a library appends to the dump, so its length must be read after each run.
//!
//! # Forking late
//!
//! An [`Annex`] follows the block in its file. If it asks for that, the process that takes the
//! offer first runs the program up to the first thing that one run could not do for all, and greets
//! from there. Until then it has changed nothing outside itself, so if it dies the runner loses only
//! time. It refuses a run with `ESTALE` once a file that its start-up looked at has changed.

use bytemuck::{Pod, Zeroable};

pub const MAGIC: [u8; 8] = *b"CULPCTRL";
pub const MAX_FORCES: usize = 64;
pub const MAX_ARGUMENT_BYTES: usize = 16 * 1024;

/// One counter whose evaluations are overruled. Nothing is recorded in it.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
pub struct Force {
    pub unit: u64,
    /// Of a cell or range, within the unit's counters.
    pub offset: u64,
    /// For a range: keys outside `least..=greatest` are changed as `rewrite` says.
    pub least: u64,
    pub greatest: u64,
    /// One of [`rewrite`].
    pub rewrite: u64,
    pub operand: u64,
}

/// The values of [`Force::rewrite`].
pub mod rewrite {
    /// The key becomes the operand.
    pub const REPLACE: u64 = 0;
    /// The operand is added, wrapping.
    pub const ADD: u64 = 1;
    /// For these two, the operand is the key of 0.
    pub const DOUBLE: u64 = 2;
    pub const HALVE: u64 = 3;
}

impl Force {
    /// What a key becomes; `None` if it is left alone.
    pub fn rewritten(&self, key: u64) -> Option<u64> {
        let value = key.wrapping_sub(self.operand) as i64;
        let new = match self.rewrite {
            rewrite::ADD => key.wrapping_add(self.operand),
            rewrite::DOUBLE => self.operand.wrapping_add_signed(value.wrapping_mul(2)),
            rewrite::HALVE => self.operand.wrapping_add_signed(value / 2),
            _ => self.operand,
        };
        (new != key && !(self.least..=self.greatest).contains(&key)).then_some(new)
    }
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
    /// Counted by the program: the files that its processes made in the store's dumps folder. While
    /// a served run leaves it unchanged, the server's dump holds the whole run.
    pub files_made: u64,
    pub offer: Offer,
    pub job: Job,
}

/// An invitation to become a fork server.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Offer {
    /// 1 while the offer stands. The server clears it, so that its descendants do not serve.
    pub open: u64,
    /// The executable that may serve. A script that ends in `exec` must not turn into a server.
    pub device: u64,
    pub inode: u64,
    /// The paths of the pipes, padded with NULs.
    pub requests: [u8; 64],
    pub replies: [u8; 64],
}

/// What differs from one served run to the next.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Job {
    /// 0 for no limit.
    pub timeout_milliseconds: u32,
    /// How much of `arguments` is used; 0 leaves the arguments as they were.
    pub argument_bytes: u32,
    /// Always empty. A program of release 0.1.0 would open it as standard input.
    pub stdin: [u8; 4096],
    /// `argv[1..]`, each ended by a NUL. There must be as many as the server was started with.
    pub arguments: [u8; MAX_ARGUMENT_BYTES],
}

/// What a runner may ask of a server besides. One from the first release does not read it.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Annex {
    /// One more than the core that the server is to stay on, or 0. The kernel would start each child
    /// on another, behind another worker's. A child may move to any, as the program expects.
    pub core: u64,
    /// One of [`lateness`].
    pub asked: u32,
    /// Set to the same by a server that complies, before it greets.
    pub granted: u32,
    /// The input file as the arguments name it, ended by a NUL; empty if there is none.
    pub input: [u8; 4096],
    /// Addresses and lengths of memory that a late server has filled, given with its first run. It
    /// gathers them into huge pages, which a fork copies in one step each.
    pub filled: [[u64; 2]; 16],
}

/// The values of [`Annex::asked`]: what the runs of a server have in common.
pub mod lateness {
    /// It forks in its first constructor.
    pub const NONE: u32 = 0;
    /// Only the number of arguments, so start-up ends where it reads one.
    pub const ANY_ARGUMENTS: u32 = 1;
    /// The arguments, so start-up goes on until it touches the input.
    pub const SAME_ARGUMENTS: u32 = 2;
    /// libFuzzer's flags. It forks where libFuzzer opens the input, and each child opens its own in
    /// place of that one.
    pub const HARNESS: u32 = 3;

    /// With [`ANY_ARGUMENTS`], each has this much room, its NUL included.
    pub const ARGUMENT_BYTES: usize = 1024;
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Hello {
    /// The [`crate::dump::Header::run`] that names the server's dump.
    pub run: [u8; 16],
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Reply {
    /// One of [`outcome`].
    pub outcome: u32,
    pub status: i32,
}

/// The values of [`Reply::outcome`].
pub mod outcome {
    /// `status` is the child's wait status.
    pub const ENDED: u32 = 0;
    pub const TIMED_OUT: u32 = 1;
    /// No child ran; `status` is the `errno` that says why.
    pub const NOT_STARTED: u32 = 2;
}
