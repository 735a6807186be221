//! The slow paths of `full` probes: an outcome's first time, and a value beyond those seen.

use culprit_format::counters::{Cell, Range};

use crate::arch::detours;
use crate::entry::owner;
use crate::os::memory::Shared;
use crate::record::counters;

detours::lead_to!(outcome, value);

/// See [`culprit_format::names::NEW_OUTCOME_SYMBOL`].
unsafe extern "C" fn outcome(cell: *mut Cell) -> u32 {
    if let Some(forced) = owner::forces().and_then(|forces| forces.find(cell as usize)) {
        return u32::from(forced.flips());
    }
    // SAFETY: the probe passes its own counter.
    counters::note_outcome(unsafe { Shared::new(cell) });
    0
}

/// See [`culprit_format::names::NEW_UNSIGNED_SYMBOL`].
unsafe extern "C" fn value(range: *mut Range, key: u64) -> u64 {
    if let Some(forced) = owner::forces().and_then(|forces| forces.find(range as usize)) {
        return forced.key_instead_of(key);
    }
    // SAFETY: the probe passes its own counter.
    counters::note_value(unsafe { Shared::new(range) }, key);
    key
}
