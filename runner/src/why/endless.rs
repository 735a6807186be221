//! Stops a traced hang once its log has enough events, and not when the time is up.

use std::fs::File;
use std::mem::offset_of;
use std::os::unix::fs::FileExt;
use std::path::Path;

use culprit_format::trace::log::Header;
use culprit_store::Record;

use crate::Result;
use crate::error::Doing;

/// A loop appends millions of records between two looks, which must not overwrite the way into it.
pub const RING_EVENTS: u64 = 1 << 25;
/// Unless the user asks for more. They take a few seconds to answer from.
pub const USUAL_EVENTS: u64 = 1 << 24;
const LEAST_EVENTS: u64 = 1 << 17;
/// A tick is under ten events, so that most of the trace is the loop.
const EVENTS_PER_TICK: u64 = 32;

/// How many events show the loop and the way into it, by the times at which a hang last did each
/// thing. What it gave up in its first half came before the loop.
pub fn events_needed(hang: &Record) -> u64 {
    let lasts = || hang.units.iter().flat_map(|unit| &unit.times).map(|times| times.last);
    let end = lasts().max().unwrap_or(0);
    let entry = lasts().filter(|last| *last < end / 2).max().unwrap_or(0);
    entry.saturating_mul(EVENTS_PER_TICK).max(LEAST_EVENTS)
}

/// Tells whether the log has `events`.
pub fn has_enough(log: &Path, events: u64) -> Result<impl Fn() -> bool + Send + Sync + use<>> {
    let file = File::open(log).on_file("open", log)?;
    Ok(move || {
        let mut bytes = [0; 8];
        let read = file.read_exact_at(&mut bytes, offset_of!(Header, appended) as u64);
        read.is_ok() && u64::from_ne_bytes(bytes) >= events
    })
}
