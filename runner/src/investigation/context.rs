//! What all the stages of an investigation share.

use std::num::NonZeroUsize;
use std::time::{Duration, Instant};

use culprit_store::Store;

use super::event::Observer;
use crate::{Options, Stop};

const DEFAULT_BUDGET: Duration = Duration::from_secs(60);
const UNLIMITED: Duration = Duration::from_secs(365 * 24 * 3600);

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Settings {
    /// A minute if not given, or no limit if `runs` is.
    pub budget: Option<Duration>,
    /// Fixes the random choices; with `runs`, the result too.
    pub seed: u64,
    /// How many made-up cases to run at most.
    pub runs: Option<u64>,
    /// One for each core if not given.
    pub workers: Option<NonZeroUsize>,
    pub options: Options,
}

pub(super) struct Context<'a> {
    pub store: &'a Store,
    pub settings: Settings,
    pub observer: Observer<'a>,
    pub started: Instant,
}

impl Context<'_> {
    pub fn stop(&self) -> &Stop {
        &self.settings.options.stop
    }

    pub fn share_of_budget(&self, share: f64) -> Duration {
        let default = if self.settings.runs.is_some() { UNLIMITED } else { DEFAULT_BUDGET };
        self.settings.budget.unwrap_or(default).mul_f64(share)
    }

    /// A stop at a share of the budget.
    pub fn until(&self, share: f64) -> Stop {
        self.stop().with_deadline(self.started + self.share_of_budget(share))
    }
}
