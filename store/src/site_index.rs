//! The distinct sites of some units, and what a run saw at each.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use culprit_format::counters::signed_of_key;
use culprit_format::sites::{Function, Predicate, PredicateId, Shape, Site, SourceFile, Unit};

use crate::{Record, UnitId};

/// Copies of a site, in units that include one header or in builds of one file, are one site here.
/// Sites with no predicates are left out.
pub struct SiteIndex<'a> {
    sites: Vec<IndexedSite<'a>>,
    copies: HashMap<UnitId, Vec<SiteCopy>>,
}

#[derive(Clone, Copy)]
pub struct IndexedSite<'a> {
    pub file: &'a SourceFile,
    pub function: &'a Function,
    /// The copy with the most outcomes: a `full` one, if there is one.
    pub site: &'a Site,
}

/// A site within one unit.
struct SiteCopy {
    /// An index into [`SiteIndex::sites`].
    site: usize,
    outcomes: std::ops::Range<u32>,
    predicates: Vec<Predicate>,
    /// For a value site, whether it is signed.
    signed: bool,
}

/// What one run saw at one site that it reached.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Sighting {
    /// Each predicate that was observed, and whether it held. A value site has none.
    pub predicates: BTreeMap<PredicateId, bool>,
    /// A value site's least and greatest.
    pub range: Option<(i128, i128)>,
}

impl<'a> SiteIndex<'a> {
    pub fn of(units: &'a BTreeMap<UnitId, Arc<Unit>>) -> Self {
        let sites_of = |unit: &'a Unit| {
            let file = |site: &Site| &unit.files[site.position.file as usize];
            unit.sites().map(move |(function, site)| IndexedSite {
                file: file(site),
                function,
                site,
            })
        };
        let mut sites: Vec<_> = units.values().flat_map(|unit| sites_of(unit)).collect();
        sites.retain(|at| at.site.shape != Shape::Mark);
        sites.sort_by_key(|at| (at.key(), std::cmp::Reverse(at.site.shape.outcomes())));
        sites.dedup_by_key(|at| at.key());

        let copies_in = |unit: &'a Unit| {
            let mut next = 0;
            let copy = |at: IndexedSite<'a>| {
                let start = next;
                next += at.site.shape.outcomes() as u32;
                Some(SiteCopy {
                    site: sites.binary_search_by_key(&at.key(), IndexedSite::key).ok()?,
                    outcomes: start..next,
                    predicates: at.site.predicates(),
                    signed: matches!(at.site.shape, Shape::Value { signed: true, .. }),
                })
            };
            sites_of(unit).filter_map(copy).collect()
        };
        let copies = units.iter().map(|(id, unit)| (*id, copies_in(unit))).collect();
        Self { sites, copies }
    }

    /// By file, line and column.
    pub fn sites(&self) -> &[IndexedSite<'a>] {
        &self.sites
    }

    /// The sites that the run reached, by their indices.
    pub fn sightings(&self, record: &Record) -> BTreeMap<usize, Sighting> {
        let mut sightings = BTreeMap::<usize, Sighting>::new();
        for seen in &record.units {
            let Some(copies) = self.copies.get(&seen.unit) else { continue };
            let mut values = seen.values.iter().peekable();
            for &outcome in &seen.outcomes {
                let ends = values.next_if(|ends| ends.outcome == outcome);
                let copy = copies.get(copies.partition_point(|copy| copy.outcomes.end <= outcome));
                let Some(copy) = copy.filter(|copy| copy.outcomes.contains(&outcome)) else {
                    continue;
                };
                let sighting = sightings.entry(copy.site).or_default();
                if let Some(ends) = ends {
                    let (least, greatest) = (copy.value(ends.least), copy.value(ends.greatest));
                    let (low, high) = sighting.range.unwrap_or((least, greatest));
                    sighting.range = Some((low.min(least), high.max(greatest)));
                    continue;
                }
                for predicate in &copy.predicates {
                    let holds = predicate.outcomes.contains(&(outcome - copy.outcomes.start));
                    *sighting.predicates.entry(predicate.id).or_default() |= holds;
                }
            }
        }
        sightings
    }
}

impl<'a> IndexedSite<'a> {
    fn key(&self) -> (&'a str, u32, u32, u64, Option<[u8; 16]>) {
        let position = self.site.position;
        (&self.file.path, position.line, position.column, self.site.id, self.file.checksum)
    }
}

impl SiteCopy {
    fn value(&self, key: u64) -> i128 {
        if self.signed { signed_of_key(key).into() } else { key.into() }
    }
}
