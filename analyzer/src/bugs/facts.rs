//! What is known of one bug before any scoring: its failures, where they crash, what the crash
//! depends on, and what experiments on them showed.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::bugs::crash_stacks::CrashStacks;
use crate::bugs::falloff::Falloff;
use crate::bugs::slice::{Lead, Slicer};
use crate::program::graph::StepIndex;
use crate::runs::counted::{Cohort, Condition, CountedRuns};
use crate::runs::experiments::StoredExperiments;
use crate::runs::repair::Repair;
use crate::runs::verdict::Verdict;

pub struct BugFacts<'a> {
    pub counted: &'a CountedRuns<'a>,
    pub cohort: Cohort,
    pub stacks: CrashStacks,
    /// By predicate: what forcing showed on this bug's failures.
    pub verdicts: FxHashMap<u32, Verdict>,
    pub repairs: Vec<Repair>,
    pub feeds_crash: Dependence,
}

/// How directly something depends on each step, from 0 to 1.
#[derive(Default)]
pub struct Dependence(FxHashMap<StepIndex, f64>);

impl Dependence {
    pub fn on(&self, step: StepIndex) -> f64 {
        self.0.get(&step).copied().unwrap_or(0.0)
    }
}

impl<'a> BugFacts<'a> {
    pub fn new(
        counted: &'a CountedRuns<'a>,
        cohort: Cohort,
        verdicts: &StoredExperiments,
        falloff: Falloff,
    ) -> Self {
        let stacks = CrashStacks::new(counted, &cohort, falloff);
        let (verdicts, repairs) = verdicts.on(counted, &cohort);
        let mut facts =
            Self { counted, cohort, stacks, verdicts, repairs, feeds_crash: Dependence::default() };
        facts.feeds_crash = facts.slice_back(|nth| facts.stacks.seeds(counted, &facts.cohort, nth));
        facts
    }

    /// Traces back from the seeds of each timed failure, and takes the mean.
    pub fn slice_back(&self, seeds: impl Fn(usize) -> Vec<Lead> + Sync) -> Dependence {
        let slices: Vec<_> = (self.cohort.timed.par_iter().enumerate())
            .map(|(nth, &failure)| self.slicer(failure).spread(seeds(nth)))
            .collect();
        let mut mean = FxHashMap::default();
        for (&step, weight) in slices.iter().flatten() {
            *mean.entry(step).or_default() += weight / slices.len() as f64;
        }
        Dependence(mean)
    }

    pub fn slicer(&self, failure: usize) -> Slicer<'a> {
        let CountedRuns { catalog, graph, .. } = self.counted;
        Slicer { catalog, graph, timeline: self.counted.timeline(failure) }
    }

    pub fn step_of(&self, condition: Condition) -> Option<StepIndex> {
        let catalog = &self.counted.catalog;
        self.counted.graph.step_of(catalog.site_of(condition.predicate), catalog)
    }

    /// Where a trace back from a condition starts in a failure: where it first held.
    pub fn lead(&self, condition: Condition, failure: usize, weight: f64) -> Option<Lead> {
        let time = self.counted.times(condition, failure)?.first;
        Some(Lead { step: self.step_of(condition)?, time, weight })
    }

    /// The first timed failure in which a condition held, and the lead from it there.
    pub fn first_lead(&self, condition: Condition) -> Option<(usize, Lead)> {
        self.cohort
            .timed
            .iter()
            .find_map(|&failure| Some((failure, self.lead(condition, failure, 1.0)?)))
    }
}
