//! The fitted numbers, by which lines' factors become their chances and a bug's probability.
//!
//! A line's chance is its share of the products of the factors. But one crashing input says little
//! by counts, so there that is mixed with the line's share by the failure alone.

use std::str::FromStr;

use crate::factors::fitted;
use crate::score::factors::{LineFactor, weighted_sum};

/// Written by `corpus fit`.
const SHIPPED: &str = include_str!("model.tsv");
/// How many lines the probability is about.
const LEADING_LINES: usize = 3;
/// The fit sees hardly a smaller program, so none is taken to be easier.
const FEWEST_LINES: usize = 40;
/// One for each kind of evidence. The leading lines are likelier right the more these agree.
const VOTERS: [LineFactor; 4] =
    [LineFactor::FunctionCoverage, LineFactor::Chain, LineFactor::Cause, LineFactor::Harmless];

/// As text it is lines of a name, a tab and a number.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    /// In the order of [`LineFactor::ALL`].
    weights: Vec<f64>,
    /// The chance that the failure alone is the better guide to a lone crash.
    by_failure: f64,
    /// The probability's log odds are `intercept`, plus `slope` times those of the leading lines'
    /// share, `size` times the log of the number of lines, and `votes` times their [`VOTERS`].
    intercept: f64,
    slope: f64,
    size: f64,
    votes: Vec<f64>,
}

impl Default for Model {
    fn default() -> Self {
        SHIPPED.parse().expect("the fit writes a whole model")
    }
}

impl FromStr for Model {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let number = |name: &str| fitted(text, name);
        let each = |prefix: &str, factors: &[LineFactor]| {
            let numbers = factors.iter().map(|it| number(&format!("{prefix}{}", it.name())));
            numbers.collect::<Result<_, _>>()
        };
        Ok(Self {
            weights: each("", LineFactor::ALL)?,
            by_failure: number("by_failure")?.clamp(0.0, 1.0),
            intercept: number("odds")?,
            slope: number("odds.share")?,
            size: number("odds.lines")?,
            votes: each("odds.", &VOTERS)?,
        })
    }
}

impl Model {
    pub(crate) fn weights(&self) -> &[f64] {
        &self.weights
    }

    /// Each line's chance of being the fault, from the factors of all of a bug's lines.
    pub(crate) fn chances(&self, lines: &[&[f64]]) -> Vec<f64> {
        let by_all = shares(lines.iter().map(|factors| weighted_sum(&self.weights, factors)));
        let by_failure = shares(lines.iter().map(|it| it[LineFactor::ByFailure as usize]));
        let is_lone = lines.first().is_some_and(|it| it[LineFactor::LoneCrash as usize] > 0.0);
        let trust = if is_lone { self.by_failure } else { 0.0 };
        by_all.zip(by_failure).map(|(all, own)| (1.0 - trust) * all + trust * own).collect()
    }

    /// That the fault is on one of the leading lines. Each is a chance and its factors, best first.
    pub(crate) fn probability<'a>(
        &self,
        lines: impl ExactSizeIterator<Item = (f64, &'a [f64])>,
    ) -> f64 {
        let count = lines.len().max(FEWEST_LINES) as f64;
        let leading: Vec<_> = lines.take(LEADING_LINES).collect();
        let total: f64 = leading.iter().map(|(chance, _)| chance).sum();
        if total == 0.0 {
            return 0.0;
        }
        let mean = |voter: LineFactor| {
            leading.iter().map(|(chance, it)| chance * it[voter as usize]).sum::<f64>() / total
        };
        // The share left to lines that nothing speaks for, as nothing does where no run passes.
        let unseen = if mean(LineFactor::Unopposed) > 0.0 { 0.5 } else { 0.01 };
        let share = (1.0 - unseen) * total;
        let log_odds = self.intercept
            + self.slope * (share / (1.0 - share)).ln()
            + self.size * count.ln()
            + weighted_sum(&self.votes, &VOTERS.map(mean));
        1.0 / (1.0 + (-log_odds).exp())
    }
}

/// Each score's share of all, from their logs.
fn shares(logs: impl Iterator<Item = f64>) -> impl Iterator<Item = f64> {
    let logs: Vec<_> = logs.collect();
    let best = logs.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let total: f64 = logs.iter().map(|log| (log - best).exp()).sum();
    // No share is 0, so that any two chances have a ratio.
    logs.into_iter().map(move |log| ((log - best).exp() / total).max(f64::MIN_POSITIVE))
}

#[cfg(test)]
mod tests {
    use super::*;
    use LineFactor::*;

    fn line(factors: &[(LineFactor, f64)]) -> Vec<f64> {
        let mut all = vec![0.0; LineFactor::ALL.len()];
        factors.iter().for_each(|(factor, log)| all[*factor as usize] = *log);
        all
    }

    #[test]
    fn the_failure_alone_counts_only_in_a_lone_crash() {
        let chances = |is_lone| {
            let counted = line(&[(ByFailure, -30.0), (LoneCrash, is_lone)]);
            let traced = line(&[(Coverage, -60.0), (LoneCrash, is_lone)]);
            Model::default().chances(&[&counted, &traced])
        };
        let [usual, lone] = [0.0, 1.0].map(chances);
        assert!((lone.iter().sum::<f64>() - 1.0).abs() < 1e-9);
        assert!(usual[1] < 1e-9 && lone[1] > 0.1, "{usual:?} {lone:?}");
    }

    #[test]
    fn each_kind_of_evidence_that_is_silent_lowers_the_probability() {
        let probability = |factors: &[(LineFactor, f64)]| {
            Model::default().probability([(0.8, &line(factors)[..])].into_iter())
        };
        let agreed = probability(&[(Cause, 1.0)]);
        assert!(probability(&[]) < agreed);
        assert!(probability(&[(Cause, 1.0), (Unopposed, 1.0)]) < agreed);
        assert!(probability(&[(Cause, 1.0), (Chain, -5.0)]) < agreed);
        assert!(probability(&[(Cause, 1.0), (FunctionCoverage, -3.0)]) < agreed);
    }
}
