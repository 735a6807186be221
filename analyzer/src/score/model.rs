//! The fitted numbers: each line factor's weight, and how a score becomes a probability.

use std::str::FromStr;

use crate::score::factors::{LineFactor, weighted_sum};

/// Written by `corpus fit`.
const SHIPPED: &str = include_str!("model.tsv");
/// How many lines the probability is about.
const LEADING_LINES: usize = 3;

/// As text it is lines of a name, a tab and a number.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    /// In the order of [`LineFactor::ALL`].
    weights: Vec<f64>,
    /// The log of the odds is `slope` times that of the leading lines' share, plus `intercept`.
    slope: f64,
    intercept: f64,
}

impl Default for Model {
    fn default() -> Self {
        SHIPPED.parse().expect("the fit writes a whole model")
    }
}

impl FromStr for Model {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let number = |name: &str| {
            let mut rows = text.lines().filter_map(|line| line.split_once('\t'));
            let (_, value) = rows.find(|(own, _)| *own == name).ok_or_else(|| {
                format!("it has no line for {name}; write it with this version's `corpus fit`")
            })?;
            let number = value.trim().parse().ok().filter(|number: &f64| number.is_finite());
            number.ok_or_else(|| format!("{value:?}, for {name}, is not a number"))
        };
        let weights = LineFactor::ALL.iter().map(|factor| number(factor.name()));
        Ok(Self {
            weights: weights.collect::<Result<_, _>>()?,
            slope: number("slope")?,
            intercept: number("intercept")?,
        })
    }
}

impl Model {
    pub(crate) fn weights(&self) -> &[f64] {
        &self.weights
    }

    pub(crate) fn log_score(&self, factors: &[f64]) -> f64 {
        weighted_sum(&self.weights, factors)
    }

    /// That the fault is on one of the leading lines, from every line's log score, best first.
    pub(crate) fn probability(&self, log_scores: &[f64], has_passing_runs: bool) -> f64 {
        // The share left to lines that nothing speaks for, as nothing does where no run passes.
        let unseen = if has_passing_runs { 0.01 } else { 0.5 };
        let Some(best) = log_scores.first() else { return 0.0 };
        let sum = |scores: &[f64]| scores.iter().map(|score| (score - best).exp()).sum::<f64>();
        let leading = &log_scores[..log_scores.len().min(LEADING_LINES)];
        let share = (1.0 - unseen) * sum(leading) / sum(log_scores);
        let log_odds = self.slope * (share / (1.0 - share)).ln() + self.intercept;
        1.0 / (1.0 + (-log_odds).exp())
    }
}
