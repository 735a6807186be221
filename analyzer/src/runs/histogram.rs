//! One end of a value site's range over all runs, and the threshold that best separates them.
//!
//! Keys are oriented so that both ends read `key >= threshold`: a least value is complemented.

use culprit_store::Bits;

use crate::runs::count::Count;
use crate::runs::split::Split;

/// Bins below the least failing key, so that a plot shows where the passing runs lie.
const PASSING_BINS: u64 = 8;

pub struct Histogram {
    /// The studied failures that reached the site, greatest key first.
    pub readings: Vec<Reading>,
    /// Ascending. Every failing key starts a bin, so a count at such a threshold is exact.
    pub bins: Vec<Bin>,
}

#[derive(Clone, Copy)]
pub struct Reading {
    pub key: u64,
    pub failure: u32,
    /// When the key was set.
    pub time: u64,
}

#[derive(Clone, Copy)]
pub struct Bin {
    pub from: u64,
    pub own: Count,
    /// This bin and all above it.
    pub upward: Count,
    /// The least and greatest key in it.
    pub span: Option<(u64, u64)>,
    pub greatest_passing: Option<u64>,
}

#[derive(Clone, Copy, Debug)]
pub struct Fit {
    pub threshold: u64,
    pub holds: Split,
    /// In nats, less the price of the search.
    pub information: f64,
}

impl Histogram {
    /// `zero` is the oriented key of the value 0.
    pub fn new(mut readings: Vec<Reading>, zero: u64) -> Self {
        readings.sort_by_key(|reading| (!reading.key, reading.failure));
        let lowest = readings.last().map_or(0, |reading| reading.key);
        let step = lowest.saturating_sub(zero) / PASSING_BINS;
        let mut starts: Vec<u64> = (1..PASSING_BINS).map(|n| lowest - n * step).collect();
        starts.push(0);
        starts.extend(readings.iter().map(|reading| reading.key));
        starts.sort_unstable();
        starts.dedup();
        let empty = Count::default();
        let bin =
            |from| Bin { from, own: empty, upward: empty, span: None, greatest_passing: None };
        Self { readings, bins: starts.into_iter().map(bin).collect() }
    }

    pub fn add(&mut self, key: u64, run: Count) {
        let index = self.bin_index(key);
        let bin = &mut self.bins[index];
        bin.own += run;
        bin.span = Some(bin.span.map_or((key, key), |(low, high)| (low.min(key), high.max(key))));
        if run.passing > 0 {
            bin.greatest_passing = bin.greatest_passing.max(Some(key));
        }
    }

    /// Call once every run has been added.
    pub fn accumulate(&mut self) {
        let mut upward = Count::default();
        for bin in self.bins.iter_mut().rev() {
            upward += bin.own;
            bin.upward = upward;
        }
    }

    fn bin_index(&self, key: u64) -> usize {
        self.bins.partition_point(|bin| bin.from <= key) - 1
    }

    /// The runs at or past a threshold that some failure reached exactly.
    pub fn count_from(&self, threshold: u64) -> Count {
        self.bins[self.bin_index(threshold)].upward
    }

    /// The key nearest below `threshold` that a passing run had.
    pub fn nearest_passing(&self, threshold: u64) -> Option<u64> {
        self.bins[..self.bin_index(threshold)].iter().rev().find_map(|bin| bin.greatest_passing)
    }

    /// The threshold that says most about which runs are `members`, each of which weighs `weight`.
    ///
    /// The best of many thresholds looks good by luck, so the nats that it takes to name one of
    /// those tried are taken off.
    pub fn fit(&self, members: &Bits, weight: f64, all: Split) -> Option<Fit> {
        let mut best: Option<Fit> = None;
        let (mut failing, mut tried) = (0.0, 0.0_f64);
        for tied in self.readings.chunk_by(|a, b| a.key == b.key) {
            let count =
                tied.iter().filter(|reading| members.contains(reading.failure as usize)).count();
            if count == 0 {
                continue;
            }
            failing += count as f64 * weight;
            tried += 1.0;
            let threshold = tied[0].key;
            let holds = Split { failing, passing: self.count_from(threshold).passing as f64 };
            let information = holds.information(all);
            if best.is_none_or(|best| information >= best.information) {
                best = Some(Fit { threshold, holds, information });
            }
        }
        best.map(|fit| Fit { information: (fit.information - tried.ln()).max(0.0), ..fit })
    }

    /// The highest threshold that all of `members` reach.
    pub fn floor(&self, members: &Bits) -> Option<u64> {
        let among =
            self.readings.iter().filter(|reading| members.contains(reading.failure as usize));
        let last = members.count().checked_sub(1)?;
        among.map(|reading| reading.key).nth(last)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn histogram(
        failing: &[u64],
        passing: impl IntoIterator<Item = u64>,
    ) -> (Histogram, Bits, Split) {
        let reading = |(&key, failure)| Reading { key, failure, time: 0 };
        let mut histogram = Histogram::new(failing.iter().zip(0..).map(reading).collect(), 0);
        failing
            .iter()
            .for_each(|&key| histogram.add(key, Count { failing: 1, ..Count::default() }));
        passing
            .into_iter()
            .for_each(|key| histogram.add(key, Count { passing: 1, ..Count::default() }));
        histogram.accumulate();
        let all = histogram.count_from(0).split();
        (histogram, Bits::from_fn(failing.len(), |_| true), all)
    }

    #[test]
    fn the_threshold_is_where_failures_begin() {
        let (histogram, members, all) = histogram(&[300, 257, 1000, 258], 0..=256);
        let fit = histogram.fit(&members, 1.0, all).unwrap();
        assert_eq!((fit.threshold, fit.holds), (257, Split { failing: 4.0, passing: 0.0 }));
        assert!((fit.information - (all.uncertainty() - 4f64.ln())).abs() < 1e-9);
        assert_eq!(histogram.nearest_passing(257), Some(256));
        assert_eq!(histogram.floor(&members), Some(257));
    }

    #[test]
    fn a_value_unrelated_to_failure_earns_nothing_from_the_search() {
        let failing: Vec<u64> = (0..50).map(|n| n * 20 + 19).collect();
        let (histogram, members, all) = histogram(&failing, (0..1000).filter(|n| n % 20 != 19));
        assert_eq!(histogram.fit(&members, 1.0, all).unwrap().information, 0.0);
    }
}
