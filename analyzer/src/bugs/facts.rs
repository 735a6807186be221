//! What is known of one bug before any scoring: its failures, where they crash, what the crash
//! depends on, and what experiments on them showed.

use culprit_store::Run;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::bugs::crash_stacks::CrashStacks;
use crate::bugs::falloff::Falloff;
use crate::bugs::slice::{Lead, Slicer};
use crate::program::graph::StepIndex;
use crate::runs::counted::{Cohort, Condition, CountedRuns};
use crate::runs::edit::Edit;
use crate::runs::experiments::StoredExperiments;
use crate::runs::repair::Repair;
use crate::runs::verdict::Verdict;

/// What the runs alone say of a bug. It is costly, and no trace or experiment changes it.
pub struct Scene {
    pub cohort: Cohort,
    /// Only made-up inputs fail this way, while the user's fail in another.
    pub is_incidental: bool,
    stacks: CrashStacks,
    feeds_crash: Dependence,
}

pub struct BugFacts<'a> {
    pub counted: &'a CountedRuns<'a>,
    pub cohort: &'a Cohort,
    pub stacks: &'a CrashStacks,
    pub feeds_crash: &'a Dependence,
    /// By predicate: what forcing showed on this bug's failures.
    pub verdicts: FxHashMap<u32, Verdict>,
    pub repairs: Vec<Repair>,
    pub edits: Vec<Edit>,
}

/// How directly something depends on each step, from 0 to 1.
pub struct Dependence(FxHashMap<StepIndex, f64>);

impl Dependence {
    pub fn on(&self, step: StepIndex) -> f64 {
        self.0.get(&step).copied().unwrap_or(0.0)
    }
}

impl Scene {
    pub fn new(counted: &CountedRuns, cohort: Cohort, falloff: Falloff) -> Self {
        let is_incidental = counted.is_incidental(&cohort);
        let stacks = CrashStacks::new(counted, &cohort, falloff);
        let sliced = if is_incidental { &[][..] } else { &cohort.timed };
        let slices: Vec<_> = (sliced.par_iter().enumerate())
            .map(|(nth, &it)| Slicer::of(counted, it).spread(stacks.seeds(counted, &cohort, nth)))
            .collect();
        let mut mean = FxHashMap::default();
        for (&step, weight) in slices.iter().flatten() {
            *mean.entry(step).or_default() += weight / slices.len() as f64;
        }
        Self { cohort, is_incidental, stacks, feeds_crash: Dependence(mean) }
    }
}

impl<'a> BugFacts<'a> {
    pub fn new(counted: &'a CountedRuns<'a>, scene: &'a Scene, tried: &StoredExperiments) -> Self {
        let Scene { cohort, stacks, feeds_crash, .. } = scene;
        let (verdicts, repairs) = tried.on(counted, cohort);
        let edits = tried.edits_on(counted, cohort);
        Self { counted, cohort, stacks, feeds_crash, verdicts, repairs, edits }
    }

    /// Whether something holds of most of the failures.
    pub fn mostly(&self, holds: impl Fn(&Run) -> bool) -> bool {
        let (members, failures) = (&self.cohort.members, &self.counted.endings.failures);
        members.iter().filter(|&it| holds(&failures[it].record.run)).count() * 2 > members.count()
    }

    pub fn step_of(&self, condition: Condition) -> Option<StepIndex> {
        let catalog = &self.counted.catalog;
        self.counted.graph.step_of(catalog.site_of(condition.predicate), catalog)
    }

    /// The first timed failure in which a condition held, and where it first did.
    pub fn first_lead(&self, condition: Condition) -> Option<(usize, Lead)> {
        let step = self.step_of(condition)?;
        self.cohort.timed.iter().find_map(|&failure| {
            let time = self.counted.times(condition, failure)?.first;
            Some((failure, Lead { step, time, weight: 1.0 }))
        })
    }
}
