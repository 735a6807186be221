//! A store's runs once they are counted, ready for questions about any set of failures.

use std::sync::OnceLock;

use culprit_format::counters::{key_of_signed, signed_of_key};
use culprit_format::sites::{Relation, Shape};
use culprit_store::{Bits, Record, Result, Snapshot, Times};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::program::catalog::{Atom, Catalog, Event};
use crate::program::graph::Graph;
use crate::runs::count::Count;
use crate::runs::counting::{Histograms, count_events, count_values};
use crate::runs::endings::{Endings, Failure};
use crate::runs::histogram::{Histogram, Reading};
use crate::runs::overlooked::{failures_having, overlooked};
use crate::runs::split::{Split, ratio};
use crate::runs::timeline::Timeline;
use crate::runs::upscaling::Upscaling;

/// How many of a bug's failures have their order of events consulted.
const TIMED_FAILURES: usize = 8;
/// How often each function is expected among the sampled failures that stand for one whole one.
const POOLED_DRAWS: f64 = 3.0;
/// Where Linux puts heaps, libraries and stacks. A value that always lies here is an address.
const ADDRESSES: std::ops::Range<i128> = 1 << 44..1 << 47;

pub struct CountedRuns<'a> {
    pub catalog: Catalog<'a>,
    pub graph: Graph<'a>,
    pub endings: Endings,
    /// By event.
    pub counts: Vec<Count>,
    /// The predicates outside test code that held in some studied failure.
    pub candidates: Vec<u32>,
    /// By event: the studied failures in which it happened, if any.
    failures_with: Vec<Option<Bits>>,
    /// By event: the failures that had it, as a ratio to what the studied ones suggest.
    corrections: Vec<f64>,
    upscaling: Option<Upscaling>,
    histograms: Histograms,
    timelines: Vec<OnceLock<Timeline>>,
}

/// A predicate, with its threshold if it is about a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Condition {
    pub predicate: u32,
    /// An oriented key: see [`crate::runs::histogram`].
    pub threshold: Option<u64>,
}

/// Some of the studied failures, to be set against all passing runs.
#[derive(Clone, Debug)]
pub struct Cohort {
    pub members: Bits,
    /// How many failures each member stands for, on average.
    pub weight: f64,
    pub all: Split,
    /// A few members, spread over the rest.
    pub timed: Vec<usize>,
}

/// How well a condition tells a cohort from the passing runs.
#[derive(Clone, Copy, Debug)]
pub struct Measure {
    pub condition: Condition,
    pub holds: Split,
    /// In nats.
    pub information: f64,
}

impl<'a> CountedRuns<'a> {
    pub fn of(snapshot: &'a Snapshot) -> Result<Self> {
        let rule = snapshot.rule();
        let ((catalog, graph), endings) = rayon::join(
            || {
                let mut catalog = Catalog::of(snapshot);
                let graph = Graph::new(&mut catalog);
                (catalog, graph)
            },
            || Endings::read(snapshot, rule),
        );
        let (mut endings, wanted) = endings?;
        let (counts, records) = count_events(snapshot, &catalog, &wanted)?;
        endings.study(records);
        let survey = |failures: &[Failure]| {
            rayon::join(
                || failures_by_event(&catalog, failures),
                || histograms_of(&catalog, failures),
            )
        };
        let (mut failures_with, mut histograms) = survey(&endings.failures);
        let upscaling = Upscaling::new(&catalog, endings.rates());
        let is_studied = |event: Event| failures_with[event as usize].is_some();
        let events = overlooked(&catalog, &counts, endings.counts, upscaling.as_ref(), is_studied);
        if !events.is_empty() {
            endings.study(failures_having(snapshot, &catalog, &events)?);
            (failures_with, histograms) = survey(&endings.failures);
        }
        count_values(snapshot, &catalog, &mut histograms)?;
        let candidates = (catalog.predicates.iter().zip(0..))
            .filter(|(predicate, _)| failures_with[predicate.holds as usize].is_some())
            .filter(|(_, index)| {
                let site = catalog.site_of(*index);
                !catalog.is_test(site)
                    && (!site.is_value() || histograms.contains_key(&site.first_atom))
            })
            .map(|(_, index)| index)
            .collect();
        let correction = |(studied, count): (&Option<Bits>, &Count)| {
            let studied = studied.iter().flat_map(Bits::iter);
            ratio(count.failing as f64, studied.map(|it| endings.failures[it].weight).sum())
        };
        let corrections = failures_with.iter().zip(&counts).map(correction).collect();
        let timelines = endings.failures.iter().map(|_| OnceLock::new()).collect();
        Ok(Self {
            upscaling,
            catalog,
            graph,
            endings,
            counts,
            candidates,
            failures_with,
            corrections,
            histograms,
            timelines,
        })
    }

    pub fn cohort(&self, members: Bits) -> Cohort {
        let failing: f64 = members.iter().map(|index| self.endings.failures[index].weight).sum();
        let stride = members.count().div_ceil(TIMED_FAILURES).max(1);
        Cohort {
            weight: ratio(failing, members.count() as f64),
            all: Split { failing, passing: self.endings.counts.passing as f64 },
            timed: members.iter().step_by(stride).collect(),
            members,
        }
    }

    pub fn all_failures(&self) -> Cohort {
        self.cohort(Bits::from_fn(self.endings.failures.len(), |_| true))
    }

    /// The failures that look like one of the user's own, which is all of them if there is none.
    pub fn reported_failures(&self) -> Cohort {
        let Endings { failures, reported, .. } = &self.endings;
        let is_reported =
            |index: usize| reported.is_empty() || reported.contains_key(&failures[index].signature);
        self.cohort(Bits::from_fn(failures.len(), is_reported))
    }

    pub fn is_incidental(&self, cohort: &Cohort) -> bool {
        self.reported_failures().members.count_within(&cohort.members) == 0
    }

    pub fn timeline(&self, failure: usize) -> &Timeline {
        self.timelines[failure].get_or_init(|| {
            let pooled = self.pooled(failure);
            let record = pooled.as_ref().unwrap_or(&self.endings.failures[failure].record);
            Timeline::new(record, &self.catalog)
        })
    }

    /// A sampled failure, with the functions that it left out taken from others like it.
    fn pooled(&self, failure: usize) -> Option<Record> {
        let count = (POOLED_DRAWS / self.upscaling.as_ref()?.rates.failing) as usize;
        let (before, rest) = self.endings.failures.split_at(failure);
        let alike = rest.iter().chain(before).filter(|other| other.signature == rest[0].signature);
        Record::combine(alike.take(count).map(|other| other.record.clone()).collect())
    }

    /// The cohort's failures and the passing runs in which an event happened, recorded or not.
    pub fn split(&self, event: Event, cohort: &Cohort) -> Split {
        let recorded = |event| self.recorded(event, cohort);
        match &self.upscaling {
            Some(upscaling) => upscaling.estimate(event, cohort.all, recorded),
            None => recorded(event),
        }
    }

    fn recorded(&self, event: Event, cohort: &Cohort) -> Split {
        let failures = self.failures_with[event as usize].as_ref();
        let count = failures.map_or(0, |failures| failures.count_within(&cohort.members));
        let failing = count as f64 * cohort.weight * self.corrections[event as usize];
        Split {
            failing: failing.min(cohort.all.failing),
            passing: self.counts[event as usize].passing as f64,
        }
    }

    /// `None` if no failure has the event.
    pub fn failures_having(&self, event: Event) -> Option<&Bits> {
        self.failures_with[event as usize].as_ref()
    }

    pub fn histogram(&self, predicate: u32) -> Option<&Histogram> {
        let histograms = self.histograms.get(&self.catalog.site_of(predicate).first_atom)?;
        Some(&histograms[usize::from(!self.is_at_least(predicate))])
    }

    pub fn is_at_least(&self, predicate: u32) -> bool {
        self.catalog.predicates[predicate as usize].table.relation()
            == Some(Relation::GreaterOrEqual)
    }

    /// Turns an oriented key into the site's own key, or back.
    pub fn orient(&self, predicate: u32, key: u64) -> u64 {
        if self.is_at_least(predicate) { key } else { !key }
    }

    /// The value that an oriented key stands for.
    pub fn value(&self, predicate: u32, key: u64) -> i128 {
        value_of_key(&self.catalog.site_of(predicate).table.shape, self.orient(predicate, key))
    }

    /// The condition as C.
    pub fn text(&self, condition: Condition) -> String {
        let Condition { predicate, threshold } = condition;
        let site = self.catalog.site_of(predicate).table;
        match (&site.shape, threshold) {
            (Shape::Value { text, .. }, Some(threshold)) => {
                let relation = if self.is_at_least(predicate) { ">=" } else { "<=" };
                format!("{text} {relation} {}", self.value(predicate, threshold))
            }
            _ => self.catalog.predicates[predicate as usize].table.text(site),
        }
    }

    /// A candidate at its best threshold; `None` if it held in none of the cohort.
    pub fn measure(&self, predicate: u32, cohort: &Cohort) -> Option<Measure> {
        let (threshold, holds, information) = match self.histogram(predicate) {
            Some(histogram) => {
                let fit = histogram.fit(&cohort.members, cohort.weight, cohort.all)?;
                (Some(fit.threshold), fit.holds, fit.information)
            }
            None => {
                let holds = self.split(self.catalog.predicates[predicate as usize].holds, cohort);
                (None, holds, holds.information(cohort.all))
            }
        };
        let condition = Condition { predicate, threshold };
        (holds.failing > 0.0).then_some(Measure { condition, holds, information })
    }

    /// The strictest form of a candidate that held in every one of `members`.
    pub fn necessary(&self, predicate: u32, members: &Bits) -> Option<Condition> {
        let threshold = match self.histogram(predicate) {
            Some(histogram) => Some(histogram.floor(members)?),
            None => {
                let event = self.catalog.predicates[predicate as usize].holds;
                let failures = self.failures_with[event as usize].as_ref()?;
                if failures.count_within(members) < members.count() {
                    return None;
                }
                None
            }
        };
        Some(Condition { predicate, threshold })
    }

    /// A condition's count over all runs.
    pub fn count(&self, condition: Condition) -> Count {
        match condition.threshold.zip(self.histogram(condition.predicate)) {
            Some((threshold, histogram)) => histogram.count_from(threshold),
            None => {
                self.counts[self.catalog.predicates[condition.predicate as usize].holds as usize]
            }
        }
    }

    fn readings(&self, condition: Condition) -> Option<impl Iterator<Item = &Reading>> {
        let (threshold, histogram) =
            condition.threshold.zip(self.histogram(condition.predicate))?;
        Some(histogram.readings.iter().take_while(move |reading| reading.key >= threshold))
    }

    /// The studied failures in which a condition held.
    pub fn failures_where(&self, condition: Condition) -> Bits {
        let mut failures = Bits::empty(self.endings.failures.len());
        let event = self.catalog.predicates[condition.predicate as usize].holds;
        match (self.readings(condition), &self.failures_with[event as usize]) {
            (Some(readings), _) => {
                readings.for_each(|reading| failures.insert(reading.failure as usize))
            }
            (None, Some(holds)) => failures.unite(holds),
            (None, None) => {}
        }
        failures
    }

    /// When a condition held in a failure. Of a value, only the time of its extreme is known.
    pub fn times(&self, condition: Condition, failure: usize) -> Option<Times> {
        match self.readings(condition) {
            Some(mut readings) => {
                let time = readings.find(|reading| reading.failure as usize == failure)?.time;
                Some(Times { first: time, last: time })
            }
            None => {
                let event = self.catalog.predicates[condition.predicate as usize].holds;
                self.timeline(failure).of(event)
            }
        }
    }

    /// The mean, over a cohort, of the log of how long before the end something first happened.
    pub fn age(&self, cohort: &Cohort, times: impl Fn(usize) -> Option<Times>) -> Option<f64> {
        let age = |&failure: &usize| {
            let times = times(failure).filter(|times| times.last > 0)?;
            Some(self.timeline(failure).log_age(times.first))
        };
        let ages: Vec<f64> = cohort.timed.iter().filter_map(age).collect();
        (!ages.is_empty()).then(|| ages.iter().sum::<f64>() / ages.len() as f64)
    }

    /// The log of how many different ways of splitting the runs a search can choose from.
    pub fn log_choices(&self) -> f64 {
        let mut splits = FxHashSet::default();
        for &predicate in &self.candidates {
            match self.histogram(predicate) {
                Some(histogram) => splits.extend(histogram.bins.iter().map(|bin| bin.upward)),
                None => splits.extend([self.count(Condition { predicate, threshold: None })]),
            }
        }
        // A split that held in no failure would have been a candidate under other labels.
        splits.extend(self.catalog.predicates.iter().map(|p| self.counts[p.holds as usize]));
        (splits.len().max(1) as f64).ln()
    }

    /// The log of the chance of a split as good as `holds`, counting only runs really stored, and
    /// of sampled ones those that recorded one function.
    pub fn log_chance(&self, holds: Split, cohort: &Cohort) -> f64 {
        let kept = ratio(self.endings.stored_passing as f64, cohort.all.passing);
        let rates = self.endings.rates();
        let stored = |split: Split| Split {
            failing: (split.failing * rates.failing / cohort.weight).round(),
            passing: (split.passing * rates.passing * kept)
                .ceil()
                .min(self.endings.stored_passing as f64),
        };
        stored(holds).log_chance(stored(cohort.all))
    }
}

fn value_of_key(shape: &Shape, key: u64) -> i128 {
    match shape {
        Shape::Value { signed: true, .. } => signed_of_key(key).into(),
        _ => key.into(),
    }
}

fn failures_by_event(catalog: &Catalog, failures: &[Failure]) -> Vec<Option<Bits>> {
    let mut by_atom: Vec<Option<Bits>> = vec![None; catalog.atom_count];
    for (index, failure) in failures.iter().enumerate() {
        for unit in &failure.record.units {
            let atoms = catalog.atoms_of(unit.unit);
            for &outcome in &unit.outcomes {
                let bits = &mut by_atom[atoms[outcome as usize] as usize];
                bits.get_or_insert_with(|| Bits::empty(failures.len())).insert(index);
            }
        }
    }
    let union = |atoms: &[Atom]| {
        let mut present = atoms.iter().filter_map(|&atom| by_atom[atom as usize].as_ref());
        let mut union = present.next()?.clone();
        present.for_each(|bits| union.unite(bits));
        Some(union)
    };
    catalog.events.iter().map(|atoms| union(atoms)).collect()
}

fn histograms_of(catalog: &Catalog, failures: &[Failure]) -> Histograms {
    let mut readings: FxHashMap<Atom, [Vec<Reading>; 2]> = FxHashMap::default();
    for (failure, index) in failures.iter().zip(0..) {
        for unit in &failure.record.units {
            let atoms = catalog.atoms_of(unit.unit);
            for value in &unit.values {
                let ends =
                    [(value.greatest, value.greatest_time), (!value.least, value.least_time)];
                let lists = readings.entry(atoms[value.outcome as usize]).or_default();
                for (list, (key, time)) in lists.iter_mut().zip(ends) {
                    let reading = Reading { key, failure: index, time };
                    // A site in a header has a copy in each unit.
                    match list.last_mut().filter(|last| last.failure == index) {
                        Some(last) if last.key < key => *last = reading,
                        Some(_) => {}
                        None => list.push(reading),
                    }
                }
            }
        }
    }
    let histograms = catalog.sites.iter().filter_map(|site| {
        let [greatest, least] = readings.remove(&site.first_atom)?;
        let shape = &site.table.shape;
        let addresses =
            greatest.iter().all(|end| ADDRESSES.contains(&value_of_key(shape, end.key)));
        let zero =
            if matches!(shape, Shape::Value { signed: true, .. }) { key_of_signed(0) } else { 0 };
        (!addresses).then(|| {
            (site.first_atom, [Histogram::new(greatest, zero), Histogram::new(least, !zero)])
        })
    });
    histograms.collect()
}
