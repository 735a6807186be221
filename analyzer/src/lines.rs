//! Scores the source lines as the place to fix one bug.

use std::collections::BTreeMap;

use culprit_format::sites::Action;
use rayon::prelude::*;

use crate::catalog::{Event, Line};
use crate::evidence::{Cohort, Condition};
use crate::factors::{LineFactor, evaluate, log_score, softened};
use crate::graph::StepIndex;
use crate::statistics::ratio;
use crate::study::{Dependence, Study};
use crate::suspects::ScoredPredicate;

/// How many of the best predicates are traced back.
const TRACED: usize = 32;
/// How many lines away a predicate still casts suspicion.
const NEIGHBOURHOOD: u32 = 8;

pub struct ScoredLine {
    pub line: Line,
    pub function: u32,
    pub factors: Vec<f64>,
    pub log_score: f64,
    /// Its best predicate, and that one's score beside the best of all.
    pub predicate: Option<(Condition, f64)>,
    /// The step on it that matters most to the leading predicates or the crash.
    pub feeder: Option<(StepIndex, f64)>,
}

/// What is on one line that a failure ran.
#[derive(Default)]
struct Contents {
    function: u32,
    /// The events that show that it ran.
    ran: Vec<Event>,
    predicate: Option<(Condition, f64)>,
}

struct Scorer<'a> {
    study: &'a Study<'a>,
    lines: BTreeMap<Line, Contents>,
    feeds_predicates: Dependence,
    every_failure: Cohort,
    best_information: f64,
}

/// Every line that one of the bug's failures ran, best first.
pub fn score(study: &Study, predicates: &[ScoredPredicate]) -> Vec<ScoredLine> {
    let best = predicates.first().map_or(0.0, |best| best.log_score);
    let relative = |scored: &ScoredPredicate| (scored.log_score - best).exp();
    let feeds_predicates = study.trace(|nth| {
        let lead = |scored| {
            study.lead(
                ScoredPredicate::condition(scored),
                study.cohort.timed[nth],
                relative(scored),
            )
        };
        predicates.iter().take(TRACED).filter_map(lead).collect()
    });

    let evidence = study.evidence;
    let mut lines: BTreeMap<Line, Contents> = BTreeMap::new();
    for step in &evidence.graph.steps {
        if evidence.split(step.ran, &study.cohort).failing > 0.0 {
            let contents = lines.entry(step.line).or_default();
            contents.function = step.function;
            contents.ran.push(step.ran);
        }
    }
    for scored in predicates {
        let site = evidence.catalog.site_of(scored.condition().predicate);
        let contents = lines.entry(site.line).or_default();
        contents.function = site.function;
        contents
            .ran
            .push(evidence.catalog.predicates[scored.condition().predicate as usize].reached);
        contents.predicate.get_or_insert((scored.condition(), relative(scored)));
    }
    // A `light` build has no steps, so a line of its crash stack may have nothing else on it.
    for (line, function) in study.scene.lines() {
        let entered = evidence.catalog.functions[function as usize].entered;
        lines.entry(line).or_insert(Contents { function, ran: vec![entered], predicate: None });
    }
    lines.retain(|line, _| line.number > 0);

    let best_information =
        predicates.iter().map(|scored| scored.measure.information).fold(0.0, f64::max);
    let scorer = Scorer {
        study,
        lines,
        feeds_predicates,
        every_failure: evidence.reported_failures(),
        best_information,
    };
    let mut scored: Vec<_> =
        scorer.lines.par_iter().map(|(&line, contents)| scorer.score(line, contents)).collect();
    let path = |scored: &ScoredLine| {
        (evidence.catalog.files[scored.line.file as usize].path, scored.line.number)
    };
    scored.sort_by(|a, b| b.log_score.total_cmp(&a.log_score).then_with(|| path(a).cmp(&path(b))));
    scored
}

impl Scorer<'_> {
    fn score(&self, line: Line, contents: &Contents) -> ScoredLine {
        let Study { evidence, cohort, scene, feeds_crash, .. } = self.study;
        let steps = evidence.graph.at_line(line);
        let most = |value: &dyn Fn(Event) -> f64| {
            contents.ran.iter().map(|&ran| value(ran)).fold(0.0, f64::max)
        };
        let recall =
            |cohort: &Cohort| most(&|ran| evidence.split(ran, cohort).failing / cohort.all.failing);
        let fed = |dependence: &Dependence| {
            steps.iter().map(|&step| dependence.on(step)).fold(0.0, f64::max)
        };
        let has = |wanted: fn(&Action) -> bool| {
            f64::from(steps.iter().any(|&step| wanted(&evidence.graph.step(step).table.action)))
        };
        let factors = evaluate(|factor| match factor {
            LineFactor::Recall => softened(recall(cohort), 0.02),
            LineFactor::SharedByAll => softened(recall(&self.every_failure), 0.3),
            LineFactor::Coverage => {
                let information = most(&|ran| evidence.split(ran, cohort).information(cohort.all));
                softened(ratio(information, self.best_information).min(1.0), 0.03)
            }
            LineFactor::Predicate => {
                softened(contents.predicate.map_or(0.0, |(_, score)| score), 0.003)
            }
            LineFactor::Neighbours => softened(self.around(line, contents.function), 0.003),
            LineFactor::FeedsPredicates => softened(fed(&self.feeds_predicates), 0.02),
            LineFactor::FeedsCrash => softened(fed(feeds_crash), 0.03),
            LineFactor::Nearness => softened(scene.nearness(line), 1e-6),
            LineFactor::OnStack => scene.on_stack(contents.function),
            LineFactor::Crash => scene.crashes_at(line),
            LineFactor::Memory => scene.handled_memory(line),
            LineFactor::Recency if scene.has_crash() => {
                let times =
                    |failure| evidence.timeline(failure).of(contents.ran[0], &evidence.catalog);
                evidence.ages(cohort, times).map_or(0.0, |ages| -ages.last)
            }
            LineFactor::Recency => 0.0,
            LineFactor::Condition => has(|action| *action == Action::Condition),
            LineFactor::Assignment => has(|action| matches!(action, Action::Assign { .. })),
        });
        let feeding = steps
            .iter()
            .map(|&step| (step, self.feeds_predicates.on(step).max(feeds_crash.on(step))));
        ScoredLine {
            line,
            function: contents.function,
            log_score: log_score::<LineFactor>(&factors),
            factors,
            predicate: contents.predicate,
            feeder: feeding.filter(|(_, weight)| *weight > 0.0).max_by(|a, b| a.1.total_cmp(&b.1)),
        }
    }

    /// The best predicate score on the function's other lines nearby, fading with distance.
    fn around(&self, line: Line, function: u32) -> f64 {
        let from = Line { number: line.number.saturating_sub(NEIGHBOURHOOD), ..line };
        let to = Line { number: line.number.saturating_add(NEIGHBOURHOOD), ..line };
        let others = self
            .lines
            .range(from..=to)
            .filter(|(other, contents)| **other != line && contents.function == function);
        let cast = others.filter_map(|(other, contents)| {
            Some(contents.predicate?.1 / f64::from(other.number.abs_diff(line.number)))
        });
        cast.fold(0.0, f64::max)
    }
}
