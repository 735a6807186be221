//! Tells a run that was cured from one that merely skipped the work.

use std::collections::BTreeMap;
use std::sync::Arc;

use culprit_analyzer::Experiment;
use culprit_format::sites::Unit;
use culprit_store::{Ending, Judgement, Record, UnitId};
use rustc_hash::{FxHashMap, FxHashSet};

/// A cure may bypass this many sites: the statement that went wrong, and its parts.
const FEW_SITES: usize = 2;
/// The share of what the failure did after the predicate held that a cure may bypass.
const LOST_AFTERWARDS: f64 = 0.5;
/// The share of what every passing run does that it may bypass.
const LOST_ROUTINE: f64 = 0.15;

type Site = (UnitId, u32);

/// What the program normally gets done.
pub struct Work {
    /// For each unit, the site of each outcome.
    sites: FxHashMap<UnitId, Vec<u32>>,
    /// The sites of each function, by its file and its name.
    functions: FxHashMap<(String, String), Vec<Site>>,
    /// The sites that every passing run reached.
    routine: FxHashSet<Site>,
    usual_endings: Vec<Ending>,
}

impl Work {
    pub fn new<'a>(
        units: &BTreeMap<UnitId, Arc<Unit>>,
        passing: impl Iterator<Item = &'a Record> + Clone,
    ) -> Self {
        let sites = units.iter().map(|(&id, unit)| {
            let sites = unit.sites().zip(0..);
            (
                id,
                sites
                    .flat_map(|((_, site), index)| {
                        std::iter::repeat_n(index, site.shape.outcomes())
                    })
                    .collect(),
            )
        });
        let mut functions: FxHashMap<_, Vec<Site>> = FxHashMap::default();
        for (&id, unit) in units {
            let mut sites = (0..).map(|index| (id, index));
            for function in &unit.functions {
                functions
                    .entry((
                        unit.files[function.position.file as usize].path.clone(),
                        function.name.clone(),
                    ))
                    .or_default()
                    .extend(sites.by_ref().take(function.sites.len()));
            }
        }
        let usual_endings = passing.clone().map(|record| record.run.ending).collect();
        let mut work = Self {
            sites: sites.collect(),
            functions,
            routine: FxHashSet::default(),
            usual_endings,
        };
        let reached =
            passing.map(|record| work.first_reached(record).into_keys().collect::<FxHashSet<_>>());
        work.routine = reached.reduce(|all, one| &all & &one).unwrap_or_default();
        work
    }

    fn first_reached(&self, record: &Record) -> FxHashMap<Site, u64> {
        let mut reached = FxHashMap::default();
        for unit in &record.units {
            let Some(sites) = self.sites.get(&unit.unit) else { continue };
            for (index, &outcome) in unit.outcomes.iter().enumerate() {
                let time = unit.times.get(index).map_or(0, |times| times.first);
                let first = reached.entry((unit.unit, sites[outcome as usize])).or_insert(time);
                *first = time.min(*first);
            }
        }
        reached
    }

    /// Whether `cured` passes only because it left out what `failure` was doing.
    pub fn was_skipped(&self, experiment: &Experiment, failure: &Record, cured: &Record) -> bool {
        let ending = cured.run.ending;
        let refused = matches!(ending, Ending::Exit(1..)) && !self.usual_endings.contains(&ending);
        // A program that overlooks an argument does not do what it was asked.
        if refused || experiment.counts_arguments {
            return true;
        }
        let done = self.first_reached(cured);
        let lost = |sites: &[Site], share: f64| {
            let lost = sites.iter().filter(|site| !done.contains_key(site)).count();
            lost > FEW_SITES && lost as f64 > share * sites.len() as f64
        };
        // The strict case of the ordering runs the same code, so that code is not what is wrong.
        let is_excused = experiment.is_boundary || cured.run.judgement == Some(Judgement::Accepted);
        let onset = onset(experiment, failure);
        let afterwards = self.first_reached(failure).into_iter().filter(|&(_, time)| time > onset);
        let afterwards: Vec<Site> = afterwards.map(|(site, _)| site).collect();
        let routine: Vec<Site> = self.routine.iter().copied().collect();
        let crash = failure.run.crash.as_ref().and_then(|crash| crash.location());
        let scene =
            crash.and_then(|at| self.functions.get(&(at.file.clone(), at.function.clone())));
        let avoids_scene =
            scene.is_some_and(|sites| !sites.iter().any(|site| done.contains_key(site)));
        (!is_excused && (avoids_scene || lost(&afterwards, LOST_AFTERWARDS)))
            || lost(&routine, LOST_ROUTINE)
    }
}

/// When the predicate first held in a failure.
fn onset(experiment: &Experiment, failure: &Record) -> u64 {
    let times = experiment.outcomes.iter().filter_map(|&(id, outcome)| {
        let unit = failure.units.iter().find(|unit| unit.unit == id)?;
        Some(unit.times.get(unit.outcomes.binary_search(&outcome).ok()?)?.first)
    });
    times.min().unwrap_or(0)
}
