//! What all the stages of an investigation share.

use std::num::NonZeroUsize;
use std::sync::Once;
use std::time::{Duration, Instant};

use culprit_store::Store;

use super::event::{Event, Observer};
use crate::attempt::Recipes;
use crate::{Setup, Stop};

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
    /// Whether `diagnose` begins by tracing one failure, for [`Event::FirstChain`].
    pub first_look: bool,
    /// Where `culprit cc` keeps them. Without them no edit of the source is tried.
    pub recipes: Option<Recipes>,
    pub setup: Setup,
}

pub(super) struct Context<'a> {
    pub store: &'a Store,
    pub settings: Settings,
    pub observer: Observer<'a>,
    pub started: Instant,
    gap_told: Once,
}

impl<'a> Context<'a> {
    pub fn new(store: &'a Store, settings: Settings, observer: Observer<'a>) -> Self {
        Self { store, settings, observer, started: Instant::now(), gap_told: Once::new() }
    }

    /// For the user's own cases, or for experiments. Before the first of those, it warns of what the
    /// sandbox leaves unguarded.
    pub fn setup(&self, experiments: bool, stop: Stop) -> Setup {
        let mut setup = self.settings.setup.clone();
        (setup.options.scratch, setup.options.keep_output) = (experiments, true);
        setup.options.stop = stop;
        if let Some(warning) = experiments.then(|| setup.sandbox.warning()).flatten() {
            self.gap_told.call_once(|| (self.observer)(Event::Warning(&warning)));
        }
        setup
    }

    pub fn stop(&self) -> &Stop {
        &self.settings.setup.options.stop
    }

    pub fn share_of_budget(&self, share: f64) -> Duration {
        let default = if self.settings.runs.is_some() { UNLIMITED } else { DEFAULT_BUDGET };
        self.settings.budget.unwrap_or(default).mul_f64(share)
    }

    pub fn share_spent(&self) -> f64 {
        self.started.elapsed().div_duration_f64(self.share_of_budget(1.0))
    }

    /// A stop at a share of the budget.
    pub fn until(&self, share: f64) -> Stop {
        self.stop().with_deadline(self.started + self.share_of_budget(share))
    }
}
