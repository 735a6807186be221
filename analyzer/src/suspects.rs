//! Scores the predicates as causes of one bug.

use culprit_format::sites::Role;
use rayon::prelude::*;

use crate::evidence::{Ages, Measure};
use crate::factors::{PredicateFactor, evaluate, log_score, softened};
use crate::report::Verdict;
use crate::statistics::ratio;
use crate::study::Study;

/// How many of the best separators a predicate's time is compared with.
const RACERS: usize = 256;
/// A rival separates "as well" from this share of a predicate's own information.
const AS_WELL: f64 = 0.9;

pub struct ScoredPredicate {
    pub measure: Measure,
    /// The share of the uncertainty about failure that it removes.
    pub separation: f64,
    pub factors: Vec<f64>,
    pub log_score: f64,
}

/// Every predicate that held in one of the bug's failures, best first.
pub fn score(study: &Study) -> Vec<ScoredPredicate> {
    let Study { evidence, cohort, .. } = study;
    let mut timed: Vec<(Measure, Option<Ages>)> = (evidence.candidates.par_iter())
        .filter_map(|&predicate| evidence.measure(predicate, cohort))
        .map(|measure| {
            (measure, evidence.ages(cohort, |failure| evidence.times(measure.condition, failure)))
        })
        .collect();
    timed.sort_by(|a, b| b.0.information.total_cmp(&a.0.information));
    let racers = &timed[..timed.len().min(RACERS)];
    let mut scored: Vec<_> =
        timed.par_iter().map(|&(measure, ages)| score_one(study, measure, ages, racers)).collect();
    let id = |scored: &ScoredPredicate| {
        evidence.catalog.predicates[scored.measure.condition.predicate as usize].table.id
    };
    scored.sort_by(|a, b| b.log_score.total_cmp(&a.log_score).then_with(|| id(a).cmp(&id(b))));
    scored
}

fn score_one(
    study: &Study,
    measure: Measure,
    ages: Option<Ages>,
    racers: &[(Measure, Option<Ages>)],
) -> ScoredPredicate {
    let Study { evidence, cohort, scene, .. } = study;
    let Measure { condition, holds, information } = measure;
    let predicate = &evidence.catalog.predicates[condition.predicate as usize];
    let site = evidence.catalog.site_of(condition.predicate);
    let beyond = |event| {
        let left = holds.information(evidence.split(event, cohort));
        softened(ratio(left, holds.information(cohort.all)).min(1.0), 0.1)
    };
    let earlier = |(rival, rival_ages): &&(Measure, Option<Ages>)| {
        rival.information >= AS_WELL * information
            && rival_ages.zip(ages).is_some_and(|(theirs, ours)| theirs.first > ours.first)
    };
    let verdict = study.verdicts.get(&condition.predicate);
    let factors = evaluate(|factor| match factor {
        PredicateFactor::Separation => softened(ratio(information, racers[0].0.information), 0.02),
        PredicateFactor::Recall => softened(holds.failing / cohort.all.failing, 0.02),
        PredicateFactor::BeyondSite => beyond(predicate.reached),
        PredicateFactor::BeyondFunction => beyond(evidence.catalog.function_of(site).entered),
        PredicateFactor::Nearness => softened(scene.nearness(site.line), 1e-6),
        PredicateFactor::OnStack => scene.on_stack(site.function),
        PredicateFactor::Earliness => -(racers.iter().filter(earlier).count() as f64).ln_1p(),
        PredicateFactor::Recency => {
            ages.filter(|_| scene.has_crash()).map_or(0.0, |ages| -ages.last)
        }
        PredicateFactor::FeedsCrash => {
            softened(study.step_of(condition).map_or(0.0, |step| study.feeds_crash.on(step)), 0.03)
        }
        PredicateFactor::Written => (site.table.role == Role::Condition).into(),
        PredicateFactor::Boundary => site.is_boundary(&predicate.table).into(),
        PredicateFactor::Cause => matches!(verdict, Some(Verdict::Cause(_))).into(),
        PredicateFactor::Gate => matches!(verdict, Some(Verdict::Gate(_))).into(),
        PredicateFactor::Bystander => matches!(verdict, Some(Verdict::Bystander(_))).into(),
    });
    ScoredPredicate {
        measure,
        separation: ratio(information, cohort.all.uncertainty()),
        log_score: log_score::<PredicateFactor>(&factors),
        factors,
    }
}

impl ScoredPredicate {
    pub fn condition(&self) -> crate::evidence::Condition {
        self.measure.condition
    }
}
