//! Which lines of a bug to edit.

use std::collections::BTreeSet;

use culprit_store::{Run, TracedFile};

use crate::score::cures::null_carriers;
use crate::score::lines::ScoredLine;
use crate::score::ranked_bug::RankedBug;

/// Many changes make a crash go away, and each then takes many runs. Few make a result right, so
/// such a cure tells much even of a line far down.
const OF_A_CRASH: f64 = 40.0;
const OF_OTHERS: f64 = 120.0;
/// A cure further down seldom moves a crash's first lines.
const TELLING_OF_A_CRASH: usize = 10;

/// A line at which changes to the source are worth a try.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct EditSite {
    pub file: TracedFile,
    pub line: u32,
    /// The lines of its function that have code, from which the changes take their material.
    pub function: BTreeSet<u32>,
    /// Whether it is worth a try even when the answer is due.
    pub is_telling: bool,
    /// Whether the failure is a leak.
    pub is_leak: bool,
}

/// The leading lines, best first, and any that a null came by. The bug gets a `share` of the usual number.
pub fn sites(ranked: &RankedBug, share: f64) -> Vec<EditSite> {
    let has_crash = ranked.facts.stacks.has_crash();
    let count = (if has_crash { OF_A_CRASH } else { OF_OTHERS } * share) as usize;
    let catalog = &ranked.counted().catalog;
    let (carriers, is_leak) =
        (null_carriers(&ranked.facts, &ranked.traced), ranked.facts.mostly(Run::leaked));
    let site = |(nth, scored): (usize, &ScoredLine)| {
        let (line, file) = (scored.line, &catalog.files[scored.line.file as usize]);
        let function = &catalog.functions[scored.function as usize];
        let steps = function.table.steps.iter().map(|step| step.position);
        let lines = steps.chain([function.table.position]).map(|it| function.line(it));
        let own = lines.filter(|it| it.file == line.file && it.number > 0).map(|it| it.number);
        let (absolute, checksum) = (file.absolute.clone(), file.checksum);
        let file = TracedFile { name: file.path.into(), absolute, checksum };
        let function = own.chain([line.number]).collect();
        let is_telling = !has_crash || nth < TELLING_OF_A_CRASH || carriers.contains(&line);
        EditSite { file, line: line.number, function, is_telling, is_leak }
    };
    let is_chosen = |(nth, it): &(usize, &ScoredLine)| *nth < count || carriers.contains(&it.line);
    ranked.lines.iter().enumerate().filter(is_chosen).map(site).collect()
}
