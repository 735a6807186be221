//! The formulas by which a split of the runs is judged.

/// How many failing and passing runs something covers. Sampled runs make these fractional.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Split {
    pub failing: f64,
    pub passing: f64,
}

/// The normal quantile of a two-sided 95% interval.
const Z95: f64 = 1.959_964;

impl Split {
    pub fn total(self) -> f64 {
        self.failing + self.passing
    }

    /// The share that fail; 0 of nothing.
    pub fn failure_rate(self) -> f64 {
        ratio(self.failing, self.total())
    }

    /// The nats that it takes to say which of these runs fail.
    pub fn uncertainty(self) -> f64 {
        let weighted_log = |x: f64| if x > 0.0 { x * x.ln() } else { 0.0 };
        weighted_log(self.total()) - weighted_log(self.failing) - weighted_log(self.passing)
    }

    /// The nats of `all`'s uncertainty that knowing this part removes; 0 unless it leans to failure.
    pub fn information(self, all: Self) -> f64 {
        if self.failing * all.passing <= self.passing * all.failing {
            return 0.0;
        }
        let rest =
            Self { failing: all.failing - self.failing, passing: all.passing - self.passing };
        (all.uncertainty() - self.uncertainty() - rest.uncertainty()).max(0.0)
    }

    /// Fisher's exact test: the log of the chance that as many runs drawn from `all` at random
    /// hold at least as many failures.
    pub fn log_chance(self, all: Self) -> f64 {
        let [failing, drawn, all_failing, all_passing] =
            [self.failing, self.total(), all.failing, all.passing].map(f64::round);
        let log_ways = |k: f64| log_choose(all_failing, k) + log_choose(all_passing, drawn - k);
        let terms: Vec<f64> =
            (failing as u64..=drawn.min(all_failing) as u64).map(|k| log_ways(k as f64)).collect();
        let peak = terms.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let sum: f64 = terms.iter().map(|term| (term - peak).exp()).sum();
        (peak + sum.ln() - log_choose(all_failing + all_passing, drawn)).min(0.0)
    }

    /// The failure rate here less that in `reached`.
    pub fn increase(self, reached: Self) -> f64 {
        if self.total() == 0.0 { 0.0 } else { self.failure_rate() - reached.failure_rate() }
    }

    /// The 95% interval of [`Self::increase`], from the two rates' binomial variances.
    pub fn increase_interval(self, reached: Self) -> (f64, f64) {
        let variance = |split: Self| {
            let rate = split.failure_rate();
            ratio(rate * (1.0 - rate), split.total())
        };
        let margin = Z95 * (variance(self) + variance(reached)).sqrt();
        let increase = self.increase(reached);
        ((increase - margin).max(-1.0), (increase + margin).min(1.0))
    }
}

/// `numerator / denominator`, and 0 over nothing.
pub fn ratio(numerator: f64, denominator: f64) -> f64 {
    if denominator > 0.0 { numerator / denominator } else { 0.0 }
}

fn log_choose(n: f64, k: f64) -> f64 {
    if k < 0.0 || k > n {
        return f64::NEG_INFINITY;
    }
    libm::lgamma(n + 1.0) - libm::lgamma(k + 1.0) - libm::lgamma(n - k + 1.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split(failing: u32, passing: u32) -> Split {
        Split { failing: failing.into(), passing: passing.into() }
    }

    #[test]
    fn a_perfect_split_removes_all_uncertainty_and_a_blind_one_none() {
        let all = split(100, 900);
        assert!((all.uncertainty() - 325.083).abs() < 1e-3);
        assert!((split(100, 0).information(all) - all.uncertainty()).abs() < 1e-9);
        assert_eq!(split(50, 450).information(all), 0.0);
        assert_eq!(split(0, 900).information(all), 0.0);
    }

    #[test]
    fn the_exact_test_gives_the_tea_tasting_odds() {
        let cups = split(4, 4);
        assert!((split(4, 0).log_chance(cups).exp() - 1.0 / 70.0).abs() < 1e-12);
        assert!((split(3, 1).log_chance(cups).exp() - 17.0 / 70.0).abs() < 1e-12);
        assert!(split(0, 4).log_chance(cups).abs() < 1e-12);
    }

    #[test]
    fn the_interval_of_increase_narrows_with_more_runs() {
        let (low, high) = split(8, 2).increase_interval(split(10, 90));
        assert!((low - 0.445).abs() < 1e-3 && (high - 0.955).abs() < 1e-3);
        assert!(split(800, 200).increase_interval(split(1000, 9000)).0 > 0.67);
    }
}
