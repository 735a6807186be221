//! Scores the source lines as the place to fix one bug.

use std::collections::BTreeMap;

use culprit_format::sites::{Action, Kind, Relation, Role};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::bugs::crash_stacks::Stack;
use crate::bugs::facts::{BugFacts, Dependence};
use crate::bugs::slice::Lead;
use crate::program::catalog::{Event, Line};
use crate::program::graph::StepIndex;
use crate::runs::counted::{Cohort, Condition};
use crate::runs::repair::Repair;
use crate::runs::split::ratio;
use crate::runs::verdict::Verdict;
use crate::score::factors::{LineFactor, evaluate, log_score, softened};
use crate::score::predicates::ScoredPredicate;

/// How many of the best predicates are traced back.
const TRACED: usize = 100;
/// How many origins of a symptom are listed with it.
const SYMPTOM_ORIGINS: usize = 2;
/// How many lines away code still counts as nearby.
const NEIGHBOURHOOD: u32 = 8;
/// The merit allowed to repairs that were not tried, so that a poor one does not win by being alone.
const UNSEEN_RIVAL: f64 = 0.3;

pub struct ScoredLine {
    pub line: Line,
    pub function: u32,
    pub factors: Vec<f64>,
    pub log_score: f64,
    /// Its best predicate, and that one's score beside the best of all.
    pub predicate: Option<(Condition, f64)>,
    /// The step on it that matters most to the leading predicates or the crash.
    pub feeder: Option<(StepIndex, f64)>,
    /// The change to it that came nearest to a fix.
    pub repair: Option<Repair>,
}

/// What is on one line that a failure ran.
#[derive(Default)]
struct Contents {
    function: u32,
    /// The events that show that it ran.
    ran: Vec<Event>,
    predicate: Option<(Condition, f64)>,
    repairs: Vec<Repair>,
}

impl Contents {
    fn best_repair(&self, merit: fn(&Repair) -> f64) -> f64 {
        self.repairs.iter().map(merit).fold(0.0, f64::max)
    }
}

struct Scorer<'a> {
    facts: &'a BugFacts<'a>,
    lines: BTreeMap<Line, Contents>,
    /// The best predicate score in each function.
    functions: FxHashMap<u32, f64>,
    feeds_predicates: Dependence,
    every_failure: Cohort,
    best_information: f64,
    /// The sum over the lines of their most harmless repair's merit.
    all_harmless: f64,
}

/// Every line that one of the bug's failures ran, best first.
pub fn score(
    facts: &BugFacts,
    predicates: &[ScoredPredicate],
    origins: &[StepIndex],
) -> Vec<ScoredLine> {
    let counted = facts.counted;
    let best = predicates.first().map_or(0.0, |best| best.log_score);
    let relative: Vec<_> =
        predicates.iter().map(|scored| (scored, (scored.log_score - best).exp())).collect();
    let mut functions = FxHashMap::default();
    for &(scored, score) in &relative {
        functions
            .entry(counted.catalog.site_of(scored.condition().predicate).function)
            .or_insert(score);
    }
    let lines = gather(facts, &relative);
    let scorer = Scorer {
        facts,
        all_harmless: lines.values().map(|it| it.best_repair(Repair::cures_harmlessly)).sum(),
        lines,
        functions,
        feeds_predicates: feeders(facts, &relative),
        every_failure: counted.reported_failures(),
        best_information: predicates.iter().map(|it| it.measure.information).fold(0.0, f64::max),
    };
    let mut scored: Vec<_> =
        scorer.lines.par_iter().map(|(&line, contents)| scorer.score(line, contents)).collect();
    if let Some(leader) = predicates.first() {
        lead_with_cause(facts, leader.condition(), &mut scored);
        follow_symptom(facts, leader.condition(), origins, &mut scored);
    }
    let path = |scored: &ScoredLine| {
        (counted.catalog.files[scored.line.file as usize].path, scored.line.number)
    };
    scored.sort_by(|a, b| b.log_score.total_cmp(&a.log_score).then_with(|| path(a).cmp(&path(b))));
    scored
}

/// A written condition that leads the predicates and is a proven cause leads the lines too.
fn lead_with_cause(facts: &BugFacts, leader: Condition, lines: &mut [ScoredLine]) {
    let site = facts.counted.catalog.site_of(leader.predicate);
    let is_cause = matches!(facts.verdicts.get(&leader.predicate), Some(Verdict::Cause(_)));
    let best = lines.iter().map(|it| it.log_score).fold(f64::NEG_INFINITY, f64::max);
    let own = lines.iter_mut().find(|it| it.line == site.line);
    if let Some(own) = own.filter(|_| is_cause && site.table.role == Role::Condition) {
        own.log_score = best.next_up();
    }
}

/// A null pointer, or a bad value at the crash itself, is seldom mended where it is noticed. So its
/// origins come right after that line, however ordinary they look in the counts.
fn follow_symptom(
    facts: &BugFacts,
    leader: Condition,
    origins: &[StepIndex],
    lines: &mut [ScoredLine],
) {
    let catalog = &facts.counted.catalog;
    let site = catalog.site_of(leader.predicate);
    let relation = catalog.predicates[leader.predicate as usize].table.relation();
    let is_null = site.table.kind == Kind::Null && relation == Some(Relation::Equal);
    if !is_null && facts.stacks.crashes_at(site.line) < 0.5 {
        return;
    }
    let Some(mut floor) = lines.iter().find(|it| it.line == site.line).map(|it| it.log_score)
    else {
        return;
    };
    for &origin in origins.iter().take(SYMPTOM_ORIGINS) {
        floor -= std::f64::consts::LN_2;
        let line = facts.counted.graph.step(origin).line;
        if let Some(scored) = lines.iter_mut().find(|it| it.line == line) {
            scored.log_score = scored.log_score.max(floor);
        }
    }
}

fn gather(facts: &BugFacts, predicates: &[(&ScoredPredicate, f64)]) -> BTreeMap<Line, Contents> {
    let counted = facts.counted;
    let mut lines: BTreeMap<Line, Contents> = BTreeMap::new();
    for step in &counted.graph.steps {
        if counted.split(step.ran, &facts.cohort).failing > 0.0 {
            let contents = lines.entry(step.line).or_default();
            contents.function = step.function;
            contents.ran.push(step.ran);
        }
    }
    for &(scored, score) in predicates {
        let condition = scored.condition();
        let site = counted.catalog.site_of(condition.predicate);
        let contents = lines.entry(site.line).or_default();
        contents.function = site.function;
        contents.ran.push(counted.catalog.predicates[condition.predicate as usize].reached);
        contents.predicate.get_or_insert((condition, score));
    }
    for &repair in &facts.repairs {
        let line = counted.catalog.site_of(repair.predicate).line;
        lines.entry(line).and_modify(|contents| contents.repairs.push(repair));
    }
    // A line that crashes before its first probe, or is in a `light` build, may have nothing else.
    for (line, function) in facts.stacks.lines() {
        let entered = counted.catalog.functions[function as usize].entered;
        lines.entry(line).or_insert(Contents {
            function,
            ran: vec![entered],
            ..Contents::default()
        });
    }
    lines.retain(|line, _| line.number > 0);
    lines
}

/// Traces back from the predicates that score or separate best.
fn feeders(facts: &BugFacts, predicates: &[(&ScoredPredicate, f64)]) -> Dependence {
    let best = predicates.iter().map(|(scored, _)| scored.separation).fold(0.0, f64::max);
    let weighed = |&(scored, score): &(&ScoredPredicate, f64)| {
        (scored.condition(), ratio(scored.separation, best).powi(2).max(score))
    };
    let mut seeds: Vec<_> = predicates.iter().map(weighed).collect();
    seeds.sort_by(|a, b| b.1.total_cmp(&a.1));
    seeds.truncate(TRACED);
    facts.slice_back(|nth| {
        let lead = |&(condition, weight)| facts.lead(condition, facts.cohort.timed[nth], weight);
        seeds.iter().filter_map(lead).collect()
    })
}

impl Scorer<'_> {
    fn score(&self, line: Line, contents: &Contents) -> ScoredLine {
        let BugFacts { counted, cohort, stacks, feeds_crash, .. } = self.facts;
        let steps = counted.graph.at_line(line);
        let splits = |cohort: &Cohort| -> Vec<_> {
            contents.ran.iter().map(|&ran| counted.split(ran, cohort)).collect()
        };
        let recall = |cohort: &Cohort| {
            splits(cohort).iter().map(|split| split.failing).fold(0.0, f64::max)
                / cohort.all.failing
        };
        let fed = |dependence: &Dependence| {
            steps.iter().map(|&step| dependence.on(step)).fold(0.0, f64::max)
        };
        let action = |&step: &StepIndex| &counted.graph.step(step).table.action;
        let factors = evaluate(|factor| match factor {
            LineFactor::Recall => softened(recall(cohort), 0.02),
            LineFactor::SharedByAll => softened(recall(&self.every_failure), 0.3),
            LineFactor::Rarity => {
                let fewest =
                    splits(cohort).iter().map(|split| split.passing).fold(f64::INFINITY, f64::min);
                -softened(ratio(fewest, cohort.all.passing), 0.01)
            }
            LineFactor::NearbyCoverage => {
                softened(self.nearby_coverage(line, contents.function), 0.03)
            }
            LineFactor::FunctionCoverage => softened(
                self.coverage(counted.catalog.functions[contents.function as usize].entered),
                0.03,
            ),
            LineFactor::Predicate => {
                softened(contents.predicate.map_or(0.0, |(_, score)| score), 0.003)
            }
            LineFactor::FunctionPredicate => {
                softened(self.functions.get(&contents.function).copied().unwrap_or(0.0), 0.01)
            }
            LineFactor::Consumes => softened(self.consumes(steps), 0.02),
            LineFactor::FeedsPredicates => softened(fed(&self.feeds_predicates), 0.02),
            LineFactor::FeedsCrash => softened(fed(feeds_crash), 0.03),
            LineFactor::Nearness => softened(stacks.nearness(line), 1e-6),
            LineFactor::Novelty => {
                let times =
                    |failure| counted.timeline(failure).of(contents.ran[0], &counted.catalog);
                counted.age(cohort, times).filter(|_| stacks.has_crash()).map_or(0.0, |age| -age)
            }
            LineFactor::Allocated => stacks.part_in(Stack::Allocation, line),
            LineFactor::Freed => stacks.part_in(Stack::Release, line),
            LineFactor::Repaired => contents.best_repair(Repair::cures),
            LineFactor::Harmless => contents.best_repair(Repair::cures_harmlessly),
            LineFactor::Unrivalled => {
                contents.best_repair(Repair::cures_harmlessly) / (self.all_harmless + UNSEEN_RIVAL)
            }
            LineFactor::Inert => {
                let repairs = &contents.repairs;
                (!repairs.is_empty() && repairs.iter().all(Repair::is_inert)).into()
            }
            LineFactor::Constant => {
                let is_constant =
                    |step| matches!(action(step), Action::Assign { constant: true, .. });
                steps.iter().any(is_constant).into()
            }
            LineFactor::ArraySize => {
                let arrays =
                    steps.iter().filter(|step| matches!(action(step), Action::Declare { .. }));
                arrays.map(|&step| feeds_crash.on(step)).fold(0.0, f64::max)
            }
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
            repair: contents
                .repairs
                .iter()
                .copied()
                .max_by(|a, b| a.cures_harmlessly().total_cmp(&b.cures_harmlessly())),
            feeder: feeding.filter(|(_, weight)| *weight > 0.0).max_by(|a, b| a.1.total_cmp(&b.1)),
        }
    }

    /// How well an event separates the runs, beside the best predicate.
    fn coverage(&self, event: Event) -> f64 {
        let BugFacts { counted, cohort, .. } = self.facts;
        ratio(counted.split(event, cohort).information(cohort.all), self.best_information).min(1.0)
    }

    /// The best coverage among the function's other lines, fading with distance. It points at the
    /// condition that lets suspicious lines run, and at the place where one is missing.
    fn nearby_coverage(&self, line: Line, function: u32) -> f64 {
        let from = Line { number: line.number.saturating_sub(NEIGHBOURHOOD), ..line };
        let to = Line { number: line.number.saturating_add(NEIGHBOURHOOD), ..line };
        let others = self
            .lines
            .range(from..=to)
            .filter(|(other, contents)| **other != line && contents.function == function);
        let cast = others.flat_map(|(other, contents)| {
            let distance = f64::from(other.number.abs_diff(line.number));
            contents.ran.iter().map(move |&ran| self.coverage(ran) / distance)
        });
        cast.fold(0.0, f64::max)
    }

    /// The best predicate score among the lines from which these steps take their operands.
    fn consumes(&self, steps: &[StepIndex]) -> f64 {
        let counted = self.facts.counted;
        let slicer = self.facts.slicer(self.facts.cohort.timed[0]);
        let leads = steps.iter().filter_map(|&step| {
            let time = slicer.timeline.of(counted.graph.step(step).ran, &counted.catalog)?.last;
            Some(Lead { step, time, weight: 1.0 })
        });
        let sources = leads
            .flat_map(|lead| slicer.operands(lead))
            .filter(|source| !steps.contains(&source.step));
        let suspicion = sources.filter_map(|source| {
            let (_, score) = self.lines.get(&counted.graph.step(source.step).line)?.predicate?;
            Some(source.weight * score)
        });
        suspicion.fold(0.0, f64::max)
    }
}
