//! One bug under study: its failures, where they crash, and what the crash depends on.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::evidence::{Cohort, Condition, Evidence};
use crate::graph::StepIndex;
use crate::metric::Falloff;
use crate::repairs::Repair;
use crate::report::Verdict;
use crate::scene::Scene;
use crate::slice::{Lead, Slicer};
use crate::verdicts::Verdicts;

pub struct Study<'a> {
    pub evidence: &'a Evidence<'a>,
    pub cohort: Cohort,
    pub scene: Scene,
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

impl<'a> Study<'a> {
    pub fn new(
        evidence: &'a Evidence<'a>,
        cohort: Cohort,
        verdicts: &Verdicts,
        falloff: Falloff,
    ) -> Self {
        let scene = Scene::new(evidence, &cohort, falloff);
        let (verdicts, repairs) = verdicts.on(evidence, &cohort);
        let mut study =
            Self { evidence, cohort, scene, verdicts, repairs, feeds_crash: Dependence::default() };
        study.feeds_crash = study.trace(|nth| study.scene.seeds(evidence, &study.cohort, nth));
        study
    }

    /// Traces back from the seeds of each timed failure, and takes the mean.
    pub fn trace(&self, seeds: impl Fn(usize) -> Vec<Lead> + Sync) -> Dependence {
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
        let Evidence { catalog, graph, .. } = self.evidence;
        Slicer { catalog, graph, timeline: self.evidence.timeline(failure) }
    }

    pub fn step_of(&self, condition: Condition) -> Option<StepIndex> {
        let catalog = &self.evidence.catalog;
        self.evidence.graph.step_of(catalog.site_of(condition.predicate), catalog)
    }

    /// Where a trace back from a condition starts in a failure: where it first held.
    pub fn lead(&self, condition: Condition, failure: usize, weight: f64) -> Option<Lead> {
        let time = self.evidence.times(condition, failure)?.first;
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
