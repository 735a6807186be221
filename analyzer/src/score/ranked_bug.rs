//! One bug with its predicates and lines in order.

use culprit_store::StoredTrace;

use crate::bugs::facts::{BugFacts, Scene};
use crate::program::graph::StepIndex;
use crate::runs::counted::{Condition, CountedRuns};
use crate::runs::experiments::StoredExperiments;
use crate::runs::repair::Repair;
use crate::runs::verdict::Verdict;
use crate::score::confidence::{Confidence, confidence};
use crate::score::lines::{self, ScoredLine};
use crate::score::options::Request;
use crate::score::origins;
use crate::score::predicates::{self, ScoredPredicate};
use crate::score::traced::{self, TracedFailure};

/// How many of the leading lines have their repairs told.
const REPAIRED: usize = 2;

pub struct RankedBug<'a> {
    pub facts: BugFacts<'a>,
    pub traced: Vec<TracedFailure<'a>>,
    pub predicates: Vec<ScoredPredicate>,
    pub lines: Vec<ScoredLine>,
    /// The steps that gave the best predicate its operands, nearest first.
    pub origins: Vec<StepIndex>,
    pub confidence: Confidence,
    /// That the fault is on one of the first three lines.
    pub probability: f64,
    /// As [`Scene::is_incidental`].
    pub is_incidental: bool,
}

/// Ranks the predicates and lines of each bug. Incidental bugs go last.
pub fn rank_bugs<'a>(
    counted: &'a CountedRuns,
    scenes: &'a [Scene],
    verdicts: &StoredExperiments,
    traces: &'a [StoredTrace],
    request: &Request,
) -> Vec<RankedBug<'a>> {
    let log_choices = counted.log_choices();
    let rank = |scene: &'a Scene| {
        let traced = traced::of_cohort(counted, &scene.cohort, traces);
        let facts = BugFacts::new(counted, scene, verdicts);
        RankedBug::new(facts, scene.is_incidental, traced, log_choices, request)
    };
    let mut ranked_bugs: Vec<_> = scenes.iter().map(rank).collect();
    ranked_bugs.sort_by_key(|ranked| ranked.is_incidental);
    ranked_bugs
}

impl<'a> RankedBug<'a> {
    /// `log_choices` is [`CountedRuns::log_choices`].
    fn new(
        facts: BugFacts<'a>,
        is_incidental: bool,
        traced: Vec<TracedFailure<'a>>,
        log_choices: f64,
        request: &Request,
    ) -> Self {
        let predicates = if is_incidental { Vec::new() } else { predicates::score(&facts) };
        let origins = origins::of_leader(&facts, &predicates);
        let lines = if is_incidental {
            Vec::new()
        } else {
            lines::score(&facts, &predicates, &origins, &traced, request)
        };
        let chances = lines.iter().map(|line| (line.chance, &line.factors[..]));
        Self {
            confidence: confidence(&facts, &predicates, log_choices),
            probability: request.model.probability(chances),
            facts,
            traced,
            predicates,
            lines,
            origins,
            is_incidental,
        }
    }

    pub fn counted(&self) -> &'a CountedRuns<'a> {
        self.facts.counted
    }

    pub fn verdict(&self, condition: Condition) -> Option<&Verdict> {
        self.facts.verdicts.get(&condition.predicate)
    }

    /// The repairs of the leading lines that no input spoke against. Where the counts show nothing,
    /// as when a line is wrong in every run, only one that does the work is a finding.
    pub fn leading_repairs(&self) -> impl Iterator<Item = Repair> {
        let tried = self.lines.iter().take(REPAIRED).filter_map(|line| line.repair);
        let stands_alone = |repair: &Repair| repair.trial.skipped_work == 0;
        tried
            .filter(Repair::is_flawless)
            .filter(move |it| self.confidence > Confidence::None || stands_alone(it))
    }

    /// A predicate's score from 0 to 1: the best gets what the bug's best separator achieves.
    pub fn scores(&self) -> impl Iterator<Item = (Condition, f64)> {
        let best = self.predicates.first().map_or(0.0, |best| best.log_score);
        let separation = self.predicates.iter().map(|scored| scored.separation).fold(0.0, f64::max);
        // Perfect separation comes cheaply to a handful of failures.
        let trust = match self.confidence {
            Confidence::Strong => 1.0,
            Confidence::Weak => 0.8,
            Confidence::None => 0.2,
        };
        let ceiling = (separation * trust).max(f64::EPSILON);
        self.predicates
            .iter()
            .map(move |scored| (scored.condition(), ceiling * (scored.log_score - best).exp()))
    }
}
