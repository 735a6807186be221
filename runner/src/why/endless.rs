//! Stops a traced hang once its log has enough events, and not when the time is up.

use std::fs::File;
use std::mem::offset_of;
use std::os::unix::fs::FileExt;
use std::path::Path;

use culprit_format::trace::log::Header;

use crate::Result;
use crate::error::Doing;

/// Unless the user asks for another size of log. They take about a second to answer from.
pub const USUAL_EVENTS: u64 = 1 << 22;

/// Tells whether the log has `events`, or is half full. The rest takes what comes before the run
/// is stopped, so that the way into the loop is not overwritten.
pub fn has_enough(log: &Path, events: u64) -> Result<impl Fn() -> bool + Send + Sync + use<>> {
    let file = File::open(log).on_file("open", log)?;
    let field = move |offset: usize| {
        let mut bytes = [0; 8];
        file.read_exact_at(&mut bytes, offset as u64).map_or(0, |()| u64::from_ne_bytes(bytes))
    };
    let enough = events.min(field(offset_of!(Header, capacity)) / 2);
    Ok(move || field(offset_of!(Header, appended)) >= enough)
}
