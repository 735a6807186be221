//! Measures how much of a failing run a cure leaves as it was.

use culprit_store::Signs;

use super::census::Census;
use super::code::{outcomes, times_of};
use super::work::Contrast;

/// The signs that one cured run shows, but for its likeness to passing runs, which is costly.
pub fn of_cure(cure: &Contrast, census: &Census) -> Signs {
    let changed = cure.code.with_siblings(&cure.experiment.outcomes);
    let end = cure.before.failed_at.unwrap_or(u64::MAX);
    let events: Vec<_> = outcomes(cure.before)
        .filter(|(outcome, times)| times.first <= end && changed.binary_search(outcome).is_err())
        .map(|(outcome, times)| (outcome, times, times_of(cure.after, outcome).is_some()))
        .collect();

    let mut signs = Signs::default();
    signs.kept = share(events.iter().filter(|it| it.1.last > cure.onset).map(|it| it.2));
    signs.kept_rare = share(events.iter().filter(|it| census.is_rare(it.0)).map(|it| it.2));
    signs.cut_short = cure.is_cut_short().into();
    signs
}

/// The signs of several cured runs as one. Only the first has its likeness measured.
pub fn pooled(cures: &[Signs]) -> Option<Signs> {
    let mean = |sign: fn(&Signs) -> f32| cures.iter().map(sign).sum::<f32>() / cures.len() as f32;
    let mut signs = *cures.first()?;
    signs.kept = mean(|it| it.kept);
    signs.kept_rare = mean(|it| it.kept_rare);
    signs.cut_short = cures.iter().map(|it| it.cut_short).sum();
    signs.only_notices = cures.iter().any(|it| it.only_notices);
    Some(signs)
}

/// The share that is true. Two more count as true, so that losing the statement that went wrong is
/// not losing everything.
fn share(truths: impl Iterator<Item = bool>) -> f32 {
    let (held, all) = truths.fold((2, 2), |(held, all), it| (held + u32::from(it), all + 1));
    held as f32 / all as f32
}
