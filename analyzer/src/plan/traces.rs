//! Chooses the failing runs to trace, and the passing ones to compare them with.

use culprit_store::{Origin, Outcome, Record, Result, Run, Snapshot};
use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use crate::runs::counted::{Cohort, CountedRuns};
use crate::runs::endings::input_length;

const NEIGHBOURS: usize = 3;
/// The nearest are sought among this many passing runs.
const SEARCHED: usize = 10_000;
/// What an outcome counts for once a nearer neighbour has had it.
const COVERED: f64 = 0.1;
/// Of runs that share as much, the one that does least besides is the better.
const EXTRA_OUTCOME: f64 = 1e-3;

/// What to trace of one bug.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TracePlan {
    /// The most telling first: that with the smallest input, and the user's own.
    pub failing: Vec<Run>,
    /// The nearest first. Between them they do as much as any can of what the failure does.
    pub passing: Vec<Run>,
}

pub fn plan(snapshot: &Snapshot, counted: &CountedRuns, cohort: &Cohort) -> Result<TracePlan> {
    let failures = cohort.members.iter().map(|index| &counted.endings.failures[index].record);
    let mut failures: Vec<_> = failures.filter(|it| it.run.replay.is_some()).collect();
    failures.sort_by_key(|it| input_length(&it.run));
    let Some(smallest) = failures.first() else {
        return Ok(TracePlan { failing: Vec::new(), passing: Vec::new() });
    };
    let own = failures.iter().find(|it| it.run.origin != Origin::Explored);
    let mut failing: Vec<Run> = Vec::new();
    for record in [Some(smallest), own, failures.get(failures.len() / 2)].into_iter().flatten() {
        if failing.iter().all(|run| run.id != record.run.id) {
            failing.push(record.run.clone());
        }
    }
    Ok(TracePlan { failing, passing: neighbours(snapshot, smallest)? })
}

struct Candidate {
    run: Run,
    /// Which of the failure's outcomes it had, and how many others.
    shared: FixedBitSet,
    extra: u32,
}

fn neighbours(snapshot: &Snapshot, failure: &Record) -> Result<Vec<Run>> {
    let mut candidates = candidates(snapshot, failure)?;
    let mut had = vec![0.0; candidates.first().map_or(0, |it| it.shared.len())];
    candidates.iter().flat_map(|it| it.shared.ones()).for_each(|outcome| had[outcome] += 1.0);
    let rarity = |had: &f64| ((candidates.len() + 1) as f64 / had.max(1.0)).ln();
    let mut worth: Vec<_> = had.iter().map(rarity).collect();
    let mut nearest = Vec::new();
    while nearest.len() < NEIGHBOURS {
        let merit = |it: &Candidate| {
            it.shared.ones().map(|outcome| worth[outcome]).sum::<f64>()
                - EXTRA_OUTCOME * f64::from(it.extra)
        };
        let merits = candidates.iter().map(merit).enumerate();
        let Some((best, _)) = merits.max_by(|a, b| a.1.total_cmp(&b.1)) else { break };
        let Candidate { run, shared, .. } = candidates.remove(best);
        shared.ones().for_each(|outcome| worth[outcome] *= COVERED);
        nearest.push(run);
    }
    Ok(nearest)
}

fn candidates(snapshot: &Snapshot, failure: &Record) -> Result<Vec<Candidate>> {
    let outcomes = failure.units.iter().flat_map(|it| it.outcomes.iter().map(|at| (it.unit, *at)));
    let places: FxHashMap<_, usize> = outcomes.zip(0..).collect();
    let mut candidates = Vec::new();
    for part in snapshot.parts() {
        if candidates.len() >= SEARCHED {
            break;
        }
        let batch = part.batch()?;
        let enlist = |run: Run| {
            let is_fit = run.replay.is_some()
                && run.modules == failure.run.modules
                && snapshot.rule().judge(&run) == Outcome::Passing;
            let shared = || FixedBitSet::with_capacity(places.len());
            is_fit.then(|| Candidate { run, shared: shared(), extra: 0 })
        };
        let mut found: Vec<_> = batch.runs.into_iter().map(enlist).collect();
        for unit in &batch.units {
            for column in &unit.outcomes {
                let place = places.get(&(unit.unit, column.outcome));
                for run in column.runs.iter() {
                    match (&mut found[run], place) {
                        (Some(candidate), Some(place)) => candidate.shared.insert(*place),
                        (Some(candidate), None) => candidate.extra += 1,
                        (None, _) => {}
                    }
                }
            }
        }
        candidates.extend(found.into_iter().flatten());
    }
    // So that the choice does not depend on the layout of the store.
    candidates.sort_by(|a, b| a.run.name.cmp(&b.run.name));
    Ok(candidates)
}
