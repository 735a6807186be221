//! The sites behind the outcomes that runs record.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use culprit_format::sites::{Function, Site, Unit};
use culprit_store::{Record, Times, UnitId};
use rustc_hash::FxHashMap;

/// An outcome, by its number within its unit.
pub type OutcomeId = (UnitId, u32);
/// A site, by its place in its unit's table.
pub type SiteId = (UnitId, u32);

pub struct Code {
    units: FxHashMap<UnitId, Numbering>,
    /// The sites of each function, by its file and its name.
    functions: FxHashMap<(String, String), Vec<SiteId>>,
    /// The functions of each name.
    named: FxHashMap<String, Vec<(UnitId, usize)>>,
}

struct Numbering {
    unit: Arc<Unit>,
    site_of_outcome: Vec<u32>,
    /// For each site.
    first_outcomes: Vec<u32>,
    /// For each function.
    first_sites: Vec<u32>,
}

/// A function, and the number of its first site.
#[derive(Clone, Copy)]
pub struct Body<'a> {
    pub unit: UnitId,
    pub function: &'a Function,
    first_site: u32,
}

impl Code {
    pub fn new(units: &BTreeMap<UnitId, Arc<Unit>>) -> Self {
        let (mut functions, mut named) = (FxHashMap::default(), FxHashMap::default());
        let mut number = |(&id, unit): (&UnitId, &Arc<Unit>)| {
            let (mut site_of_outcome, mut first_outcomes, mut first_sites) =
                (vec![], vec![], vec![]);
            for (index, function) in unit.functions.iter().enumerate() {
                let file = unit.files[function.position.file as usize].path.clone();
                let sites: &mut Vec<_> =
                    functions.entry((file, function.name.clone())).or_default();
                let namesakes: &mut Vec<_> = named.entry(function.name.clone()).or_default();
                namesakes.push((id, index));
                first_sites.push(first_outcomes.len() as u32);
                for site in &function.sites {
                    let number = first_outcomes.len() as u32;
                    sites.push((id, number));
                    first_outcomes.push(site_of_outcome.len() as u32);
                    site_of_outcome.extend(std::iter::repeat_n(number, site.shape.outcomes()));
                }
            }
            (id, Numbering { unit: unit.clone(), site_of_outcome, first_outcomes, first_sites })
        };
        let units = units.iter().map(&mut number).collect();
        Self { units, functions, named }
    }

    pub fn site_of(&self, (unit, outcome): OutcomeId) -> Option<SiteId> {
        Some((unit, *self.units.get(&unit)?.site_of_outcome.get(outcome as usize)?))
    }

    pub fn outcomes_of(&self, (unit, site): SiteId) -> Range<u32> {
        let Numbering { first_outcomes, site_of_outcome, .. } = &self.units[&unit];
        let end = first_outcomes.get(site as usize + 1).copied();
        first_outcomes[site as usize]..end.unwrap_or(site_of_outcome.len() as u32)
    }

    /// Every outcome of the sites that these belong to.
    pub fn with_siblings(&self, outcomes: &[OutcomeId]) -> Vec<OutcomeId> {
        let sites = outcomes.iter().filter_map(|&outcome| self.site_of(outcome));
        let mut all: Vec<_> =
            sites.flat_map(|site| self.outcomes_of(site).map(move |it| (site.0, it))).collect();
        all.sort_unstable();
        all.dedup();
        all
    }

    pub fn sites_in(&self, file: &str, function: &str) -> Option<&[SiteId]> {
        self.functions.get(&(file.into(), function.into())).map(Vec::as_slice)
    }

    pub fn locate(&self, (unit, site): SiteId) -> (Body<'_>, &Site) {
        let index = self.units[&unit].first_sites.partition_point(|&first| first <= site) - 1;
        let body = self.body(unit, index);
        (body, &body.function.sites[(site - body.first_site) as usize])
    }

    /// The function that a call in `caller` means by this name.
    pub fn callee(&self, caller: Body, name: &str) -> Option<Body<'_>> {
        let namesakes = self.named.get(name)?;
        let &(unit, index) = namesakes.iter().min_by_key(|(unit, _)| *unit != caller.unit)?;
        Some(self.body(unit, index))
    }

    fn body(&self, unit: UnitId, index: usize) -> Body<'_> {
        let Numbering { unit: table, first_sites, .. } = &self.units[&unit];
        Body { unit, function: &table.functions[index], first_site: first_sites[index] }
    }

    /// When a run first reached each site.
    pub fn first_reached(&self, record: &Record) -> FxHashMap<SiteId, u64> {
        let mut reached = FxHashMap::default();
        for (outcome, times) in outcomes(record) {
            let Some(site) = self.site_of(outcome) else { continue };
            let first = reached.entry(site).or_insert(times.first);
            *first = times.first.min(*first);
        }
        reached
    }
}

impl Body<'_> {
    /// The site with this index in the function.
    pub fn site(&self, index: u32) -> SiteId {
        (self.unit, self.first_site + index)
    }
}

/// All that happened in a run, and when.
pub fn outcomes(record: &Record) -> impl Iterator<Item = (OutcomeId, Times)> {
    record.units.iter().flat_map(|unit| {
        let times = |index| unit.times.get(index).copied().unwrap_or_default();
        unit.outcomes.iter().enumerate().map(move |(index, &it)| ((unit.unit, it), times(index)))
    })
}

/// `None` if it did not happen.
pub fn times_of(record: &Record, (unit, outcome): OutcomeId) -> Option<Times> {
    let unit = &record.units[record.units.binary_search_by_key(&unit, |it| it.unit).ok()?];
    Some(unit.times.get(unit.outcomes.binary_search(&outcome).ok()?).copied().unwrap_or_default())
}

/// The run's clock when it ended, which counts its probes and, in a long run, then only its conditions.
pub fn ticks(record: &Record) -> u64 {
    record.units.iter().flat_map(|unit| &unit.times).map(|times| times.last).max().unwrap_or(0)
}
