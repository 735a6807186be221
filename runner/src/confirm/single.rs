//! Seeks a cure by changing one evaluation of a site that ran many times.

use culprit_analyzer::Experiment;
use culprit_format::control::Force;
use culprit_store::{Change, Signs, SingleCure};

use super::bench::{Bench, Effect, Evaluations};
use super::code::times_of;
use super::rig::Rig;
use super::signs;
use super::specimen::Specimen;
use crate::Result;

/// With no more failing inputs than this there is little else to vary, so more places are tried.
const FEW_FAILURES: usize = 2;
/// A cure is checked on so many more failures.
const OTHERS: usize = 3;

/// An evaluation, counted from 0 at one end of a run.
#[derive(Clone, Copy)]
enum Place {
    Last(u64),
    First(u64),
}

const PLACES: [Place; 5] =
    [Place::Last(0), Place::First(0), Place::Last(1), Place::First(1), Place::Last(2)];

impl Place {
    fn among(self, count: u64) -> Option<u64> {
        match self {
            Self::Last(back) => count.checked_sub(back + 1),
            Self::First(nth) => (nth < count).then_some(nth),
        }
    }
}

/// Starts with the plan's failure `first`, which `is_felt` if changing every evaluation made it
/// fail in another way. Returns the signs of the cure, if there is one.
pub fn seek(
    rig: &mut Rig,
    bench: &Bench,
    (experiment, forces): (&Experiment, &[Force]),
    first: usize,
    is_felt: bool,
) -> Result<Option<Signs>> {
    let mut failing = bench.failing_where(experiment).skip_while(|(index, _)| *index != first);
    let Some((_, specimen)) = failing.next() else { return Ok(None) };
    let places = match (experiment.change, bench.failing.len() <= FEW_FAILURES) {
        // A test that fails at the same assertion for another value looks unmoved.
        _ if !is_felt && specimen.case.case.is_test() => &[][..],
        _ if !is_felt => return Ok(None),
        // One inverted evaluation is one falsified evaluation, which is an experiment of its own.
        (Some(Change::Invert), _) | (Some(Change::Double | Change::Halve), false) => &[][..],
        (Some(Change::Double | Change::Halve), true) | (_, false) => &PLACES[..1],
        (_, true) => &PLACES,
    };
    let mut places = places.to_vec();
    places.splice(..0, on_the_chain(bench, experiment, first));
    if places.is_empty() || !recurs(experiment, specimen) {
        return Ok(None);
    }
    // Adding and taking away alter the same evaluations, so they can share the run that counts them.
    let is_step = matches!(experiment.change, Some(Change::Increment | Change::Decrement));
    let counting: Vec<_> =
        forces.iter().map(|&it| if is_step { Force { operand: 1, ..it } } else { it }).collect();
    let change_at = |rig: &mut Rig, specimen: &Specimen, place: Place, is_first| -> Result<_> {
        let count = bench.evaluations(rig, &counting, specimen)?;
        let Some(nth) = place.among(count) else { return Ok((Effect::Untouched, 0, count)) };
        let one = Evaluations::One(nth, nth * 2 >= count);
        Ok((bench.on_failing(rig, (experiment, forces), specimen, one, is_first)?, nth, count))
    };
    for place in places {
        let (effect, nth, evaluations) = change_at(rig, specimen, place, true)?;
        if !matches!(effect, Effect::Cured { .. }) {
            continue;
        }
        let mut effects = vec![effect];
        for (_, other) in failing.by_ref().take(OTHERS) {
            effects.push(change_at(rig, other, place, false)?.0);
        }
        return Ok(summary(&effects, nth + 1, evaluations));
    }
    Ok(None)
}

/// The visit to the experiment's line that the failure's chain passes through. Only a change that
/// can alter every evaluation counts them as a trace counts visits.
fn on_the_chain(bench: &Bench, experiment: &Experiment, failure: usize) -> Option<Place> {
    experiment.change.filter(|change| *change != Change::Falsify)?;
    let code = &bench.laboratory.code;
    let (body, site) = code.locate(code.site_of(*experiment.outcomes.first()?)?);
    let (_, steps) = bench.chains.iter().find(|(traced, _)| *traced == failure)?;
    let step = steps.iter().find(|step| {
        (step.location.line, &step.location.function) == (site.position.line, &body.function.name)
    })?;
    step.visit.checked_sub(1).map(Place::First)
}

/// Whether the outcomes happened more than once.
fn recurs(experiment: &Experiment, specimen: &Specimen) -> bool {
    let record = &specimen.unforced.record;
    let times: Vec<_> = experiment.outcomes.iter().filter_map(|&it| times_of(record, it)).collect();
    times.len() > 1 || times.iter().any(|times| times.first != times.last)
}

fn summary(effects: &[Effect], evaluation: u64, evaluations: u64) -> Option<Signs> {
    let mut single =
        SingleCure { evaluation, evaluations, failing_tried: 0, cured: 0, skipped_work: 0 };
    let mut cures = Vec::new();
    for &effect in effects {
        single.failing_tried += u32::from(!matches!(effect, Effect::Untouched));
        if let Effect::Cured { skipped_work, signs, .. } = effect {
            single.cured += 1;
            single.skipped_work += u32::from(skipped_work);
            cures.push(signs);
        }
    }
    let mut signs = signs::pooled(&cures)?;
    signs.single = Some(single);
    Some(signs)
}
