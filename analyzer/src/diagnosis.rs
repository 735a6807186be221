//! One bug, solved as far as the evidence goes: its ranked predicates and lines.

use crate::evidence::{Condition, Evidence};
use crate::graph::StepIndex;
use crate::lines::{self, ScoredLine};
use crate::origins;
use crate::repairs::Repair;
use crate::report::{Confidence, Verdict};
use crate::study::Study;
use crate::suspects::{self, ScoredPredicate};

/// The chance, after allowing for every split that was searched, below which there is a finding.
const FINDING: f64 = 0.01;
/// And below which it can be called strong.
const STRONG: f64 = 1e-4;
/// A strong finding also removes this share of the uncertainty, unless forcing has confirmed it.
const STRONG_SEPARATION: f64 = 0.5;
const STRONG_FAILURES: usize = 5;
/// How many of the leading lines have their repairs told.
const REPAIRED: usize = 2;

pub struct Diagnosis<'a> {
    pub study: Study<'a>,
    pub predicates: Vec<ScoredPredicate>,
    pub lines: Vec<ScoredLine>,
    /// The steps that gave the best predicate its operands, nearest first.
    pub origins: Vec<StepIndex>,
    pub confidence: Confidence,
    /// Only made-up inputs fail this way, while the user's fail in another.
    pub is_incidental: bool,
}

impl<'a> Diagnosis<'a> {
    /// `log_choices` is [`Evidence::log_choices`].
    pub fn solve(study: Study<'a>, log_choices: f64) -> Self {
        let is_incidental = study.evidence.is_incidental(&study.cohort);
        if is_incidental {
            let (predicates, lines, origins) = (Vec::new(), Vec::new(), Vec::new());
            return Self {
                study,
                predicates,
                lines,
                origins,
                confidence: Confidence::None,
                is_incidental,
            };
        }
        let predicates = suspects::score(&study);
        let origins = origins::of_leader(&study, &predicates);
        let lines = lines::score(&study, &predicates, &origins);
        let confidence = confidence(&study, &predicates, log_choices);
        Self { study, predicates, lines, origins, confidence, is_incidental }
    }

    pub fn evidence(&self) -> &'a Evidence<'a> {
        self.study.evidence
    }

    pub fn verdict(&self, condition: Condition) -> Option<&Verdict> {
        self.study.verdicts.get(&condition.predicate)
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

fn confidence(study: &Study, predicates: &[ScoredPredicate], log_choices: f64) -> Confidence {
    let Some(first) = predicates.first() else { return Confidence::None };
    let separators = predicates.iter().map(|scored| scored.measure);
    let best =
        separators.max_by(|a, b| a.information.total_cmp(&b.information)).unwrap_or(first.measure);
    let chance = (study.evidence.log_chance(best.holds, &study.cohort) + log_choices).exp();
    let confirmed =
        matches!(study.verdicts.get(&first.condition().predicate), Some(Verdict::Cause(_)));
    let convincing = confirmed || first.separation >= STRONG_SEPARATION;
    if chance < STRONG && convincing && study.cohort.members.count() >= STRONG_FAILURES {
        Confidence::Strong
    } else if chance < FINDING || confirmed {
        Confidence::Weak
    } else {
        Confidence::None
    }
}
