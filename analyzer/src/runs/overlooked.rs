//! Makes up for the lot by which failures are chosen for study.
//!
//! Only a predicate that held in a studied failure is a candidate. In thinly sampled runs the lot can miss
//! every failure that recorded the cause, and a bystander would then lead with no rival.

use culprit_store::{Bits, Outcome, Part, Record, Result, Sheet, Snapshot, members};
use rayon::prelude::*;

use crate::program::catalog::{Catalog, Event};
use crate::runs::count::Count;
use crate::runs::counting::Columns;
use crate::runs::endings::{RunCounts, lot};
use crate::runs::split::Split;
use crate::runs::upscaling::Upscaling;

/// From this share of the best predicate's information, one is worth another reading of the store.
const RIVAL: f64 = 0.5;
/// Few enough that the studied failures stay a fair sample.
const MOST_OVERLOOKED: usize = 16;

/// The events that tell failure as well as any, but that no studied failure has.
pub fn overlooked(
    catalog: &Catalog,
    counts: &[Count],
    runs: RunCounts,
    upscaling: Option<&Upscaling>,
    is_studied: impl Fn(Event) -> bool,
) -> Vec<Event> {
    let all = Split { failing: runs.failing as f64, passing: runs.passing as f64 };
    let recorded = |event: Event| counts[event as usize].split();
    let events = (catalog.predicates.iter().zip(0..))
        .filter(|(it, index)| {
            counts[it.holds as usize].failing > 0 && !catalog.is_test(catalog.site_of(*index))
        })
        .map(|(predicate, _)| predicate.holds);
    if events.clone().all(&is_studied) {
        return Vec::new();
    }
    let information = |event| {
        let holds = upscaling.map_or(recorded(event), |it| it.estimate(event, all, recorded));
        (holds.information(all), event)
    };
    let mut rivals: Vec<(f64, Event)> = events.map(information).collect();
    let best = rivals.iter().map(|rival| rival.0).fold(0.0, f64::max);
    rivals.retain(|&(information, event)| information > RIVAL * best && !is_studied(event));
    rivals.sort_by(|a, b| b.0.total_cmp(&a.0));
    rivals.into_iter().map(|(_, event)| event).take(MOST_OVERLOOKED).collect()
}

/// A failure that has each of `events`: the first by lot.
pub fn failures_having(
    snapshot: &Snapshot,
    catalog: &Catalog,
    events: &[Event],
) -> Result<Vec<Record>> {
    let draw = |(part_index, part): (usize, &Part)| {
        let (sheet, _) = part.sheet(&Bits::empty(part.run_count()))?;
        let columns = Columns::new(&sheet, catalog);
        let first = |&event: &Event| {
            let runs = columns.bitmaps(&catalog.events[event as usize]).flat_map(members);
            let (lot, index) = first_failure(snapshot, &sheet, runs)?;
            Some((lot, part_index, index))
        };
        Ok(events.iter().map(first).collect::<Vec<_>>())
    };
    let parts = snapshot.parts();
    let drawn: Vec<_> = parts.par_iter().enumerate().map(draw).collect::<Result<_>>()?;
    let mut wanted: Vec<Bits> = parts.iter().map(|part| Bits::empty(part.run_count())).collect();
    for nth in 0..events.len() {
        if let Some((_, part, index)) = drawn.iter().filter_map(|firsts| firsts[nth]).min() {
            wanted[part].insert(index);
        }
    }
    let records = parts.iter().zip(&wanted).map(|(part, wanted)| part.records(wanted));
    Ok(records.collect::<Result<Vec<_>>>()?.concat())
}

/// The least lot of the failures among a sheet's `rows`, and that run's index in its part.
fn first_failure(
    snapshot: &Snapshot,
    sheet: &Sheet,
    rows: impl Iterator<Item = usize>,
) -> Option<(u64, usize)> {
    let fails = |&row: &usize| {
        sheet.kept.contains(row) && snapshot.rule().judge(&sheet.runs[row]) == Outcome::Failing
    };
    let (lot, row) = rows.filter(fails).map(|row| (lot(&sheet.runs[row]), row)).min()?;
    Some((lot, sheet.kept.iter().take_while(|&kept| kept < row).count()))
}
