//! The named metrics, each as the literature defines it.

use crate::bugs::falloff::Falloff;
use crate::runs::split::{Split, ratio};

/// How predicates are ranked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Metric {
    /// Separation, reach, distance, time, dependence and forcing, combined.
    #[default]
    Culprit,
    /// The failure rate when true less that when not, times the share of runs in which it is true.
    Importance,
    /// `Importance`, discounted by the distance in lines to the crash.
    Proximity,
    /// The failure rate when true less that when reached.
    Increase,
    /// Liblit and others, PLDI 2005.
    Cbi,
    /// F / sqrt(NF × (F + S)).
    Ochiai,
    /// (F / NF) / (F / NF + S / NS).
    Tarantula,
    /// F² / (S + NF − F).
    Dstar,
}

/// What the count-based metrics know of a predicate.
#[derive(Clone, Copy, Debug)]
pub struct Spectrum {
    pub holds: Split,
    pub reached: Split,
    pub all: Split,
}

impl Metric {
    /// Every metric, the default first.
    pub const ALL: [Self; 8] = [
        Self::Culprit,
        Self::Importance,
        Self::Proximity,
        Self::Increase,
        Self::Cbi,
        Self::Ochiai,
        Self::Tarantula,
        Self::Dstar,
    ];

    /// Its name on the command line and in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Culprit => "culprit",
            Self::Importance => "importance",
            Self::Proximity => "proximity",
            Self::Increase => "increase",
            Self::Cbi => "cbi",
            Self::Ochiai => "ochiai",
            Self::Tarantula => "tarantula",
            Self::Dstar => "dstar",
        }
    }

    /// `None` for [`Self::Culprit`], which needs more than counts.
    pub(crate) fn score(
        self,
        spectrum: Spectrum,
        distance: Option<f64>,
        falloff: Falloff,
    ) -> Option<f64> {
        Some(match self {
            Self::Culprit => return None,
            Self::Importance => spectrum.importance(),
            Self::Proximity => spectrum.importance() * falloff.at(distance),
            Self::Increase => spectrum.holds.increase(spectrum.reached),
            Self::Cbi => spectrum.cbi(),
            Self::Ochiai => spectrum.ochiai(),
            Self::Tarantula => spectrum.tarantula(),
            Self::Dstar => spectrum.dstar(),
        })
    }
}

impl Spectrum {
    pub fn importance(self) -> f64 {
        let Self { holds, all, .. } = self;
        let others = all.total() - holds.total();
        if holds.total() == 0.0 || others == 0.0 {
            return 0.0;
        }
        (holds.failure_rate() - (all.failing - holds.failing) / others) * self.support()
    }

    pub fn support(self) -> f64 {
        ratio(self.holds.total(), self.all.total())
    }

    fn cbi(self) -> f64 {
        if self.holds.increase_interval(self.reached).0 <= 0.0 {
            return 0.0;
        }
        let increase = self.holds.increase(self.reached);
        // With one failure both logs are 0, and the predicate covers every failure there is.
        let sensitivity = if self.all.failing == 1.0 {
            1.0
        } else {
            self.holds.failing.ln() / self.all.failing.ln()
        };
        ratio(2.0 * increase * sensitivity, increase + sensitivity)
    }

    fn ochiai(self) -> f64 {
        ratio(self.holds.failing, (self.all.failing * self.holds.total()).sqrt())
    }

    fn tarantula(self) -> f64 {
        let failing = ratio(self.holds.failing, self.all.failing);
        ratio(failing, failing + ratio(self.holds.passing, self.all.passing))
    }

    /// A perfect predicate would divide by 0, which JSON cannot hold. Half a run keeps it first.
    fn dstar(self) -> f64 {
        let mistakes = self.holds.passing + self.all.failing - self.holds.failing;
        self.holds.failing.powi(2) / mistakes.max(0.5)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn score(metric: Metric, holds: (u32, u32), reached: (u32, u32), distance: Option<f64>) -> f64 {
        let split = |(f, s): (u32, u32)| Split { failing: f.into(), passing: s.into() };
        let spectrum =
            Spectrum { holds: split(holds), reached: split(reached), all: split((100, 900)) };
        metric.score(spectrum, distance, Falloff::default()).unwrap()
    }

    #[test]
    fn each_metric_gives_its_worked_number() {
        let worked = [
            (Metric::Importance, 0.077_777_8),
            (Metric::Proximity, 0.025_925_9),
            (Metric::Increase, 0.6),
            (Metric::Cbi, 0.735_947_0),
            (Metric::Ochiai, 0.8),
            (Metric::Tarantula, 0.972_973_0),
            (Metric::Dstar, 160.0),
        ];
        for (metric, expected) in worked {
            let found = score(metric, (80, 20), (100, 400), Some(20.0));
            assert!((found - expected).abs() < 1e-5, "{metric:?}: {found}");
        }
    }

    #[test]
    fn importance_misses_the_textbook_off_by_one_and_prefers_its_gate() {
        let always = (100, 900);
        assert_eq!(score(Metric::Importance, always, always, Some(20.0)), 0.0);
        assert_eq!(score(Metric::Proximity, always, always, Some(20.0)), 0.0);
        assert!((score(Metric::Importance, (100, 0), always, None) - 0.1).abs() < 1e-12);
        assert!((score(Metric::Proximity, (100, 0), always, None) - 0.01).abs() < 1e-12);
    }

    #[test]
    fn cbi_is_zero_until_the_interval_clears_zero() {
        assert!(score(Metric::Increase, (2, 6), (100, 900), None) > 0.0);
        assert_eq!(score(Metric::Cbi, (2, 6), (100, 900), None), 0.0);
    }

    #[test]
    fn a_predicate_that_never_held_scores_zero_and_a_perfect_one_is_finite() {
        for metric in &Metric::ALL[1..] {
            assert_eq!(score(*metric, (0, 0), (100, 900), None), 0.0, "{metric:?}");
            assert!(score(*metric, (100, 0), (100, 900), None).is_finite(), "{metric:?}");
        }
    }
}
