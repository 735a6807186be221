//! When more neighbours are unlikely to change a ranking.

use std::time::Instant;

/// For each failure. Ten times as many runs were found to rank no better.
const RUNS: u64 = 1000;
/// With fewer, the counts cannot yet tell one condition from another.
const PASSING: u64 = 30;

#[derive(Clone, Copy)]
pub(crate) struct Sufficiency {
    /// Until then more runs are cheap enough to make anyway.
    pub not_before: Instant,
}

impl Sufficiency {
    pub(super) fn is_reached(self, executed: u64, passing: u64, failures: usize) -> bool {
        let failures = failures as u64;
        executed >= RUNS * failures
            && passing >= PASSING * failures
            && Instant::now() >= self.not_before
    }
}
