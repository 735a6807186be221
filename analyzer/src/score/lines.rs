//! Scores the source lines as the place to fix one bug.

use std::collections::BTreeMap;

use culprit_format::sites::Action;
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
use crate::score::changed::{Changed, Marked};
use crate::score::factors::{LineFactor, evaluate, softened};
use crate::score::options::Request;
use crate::score::predicates::ScoredPredicate;
use crate::score::traced::TracedFailure;
use crate::trace::{Measure, Measures};

/// How many of the best predicates are traced back.
const TRACED: usize = 100;
/// How many lines away code still counts as nearby.
const NEIGHBOURHOOD: u32 = 8;
/// The merit allowed to repairs that were not tried, so that a poor one does not win by being alone.
const UNSEEN_RIVAL: f64 = 0.3;

pub struct ScoredLine {
    pub line: Line,
    pub function: u32,
    pub factors: Vec<f64>,
    pub raw: Vec<(&'static str, f64)>,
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
    all: Vec<(crate::runs::counted::Measure, f64)>,
}

impl Contents {
    fn best_repair(&self, merit: fn(&Repair) -> f64) -> f64 {
        self.repairs.iter().map(merit).fold(0.0, f64::max)
    }
}

struct Scorer<'a> {
    facts: &'a BugFacts<'a>,
    request: &'a Request,
    traced: Vec<(&'a TracedFailure<'a>, f32)>,
    origins: Vec<Line>,
    changed: Changed,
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
    traced: &[TracedFailure],
    request: &Request,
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
    let marked = Marked::new(request.changes.as_ref(), &counted.catalog);
    let scorer = Scorer {
        changed: Changed::among(lines.keys().copied(), &marked, traced),
        facts,
        request,
        traced: traced.iter().map(|it| (it, it.least(Measure::Lent))).collect(),
        origins: origins.iter().map(|it| counted.graph.step(*it).line).collect(),
        all_harmless: lines.values().map(|it| it.best_repair(Repair::cures_harmlessly)).sum(),
        lines,
        functions,
        feeds_predicates: feeders(facts, &relative),
        every_failure: counted.reported_failures(),
        best_information: predicates.iter().map(|it| it.measure.information).fold(0.0, f64::max),
    };
    let mut scored: Vec<_> =
        scorer.lines.par_iter().map(|(&line, contents)| scorer.score(line, contents)).collect();
    let path = |scored: &ScoredLine| {
        (counted.catalog.files[scored.line.file as usize].path, scored.line.number)
    };
    scored.sort_by(|a, b| b.log_score.total_cmp(&a.log_score).then_with(|| path(a).cmp(&path(b))));
    scored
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
        contents.all.push((scored.measure, scored.separation));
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
    let is_test =
        |contents: &Contents| counted.catalog.functions[contents.function as usize].is_test;
    lines.retain(|line, contents| line.number > 0 && !is_test(contents));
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
        let mean = |value: &dyn Fn(Measures, f32) -> f64| {
            let values = self.traced.iter().map(|(it, best)| value(it.at(line), *best));
            ratio(values.sum(), self.traced.len() as f64)
        };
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
            LineFactor::Cause => contents
                .all
                .iter()
                .any(|it| {
                    matches!(
                        self.facts.verdicts.get(&it.0.condition.predicate),
                        Some(Verdict::Cause(_))
                    )
                })
                .into(),
            LineFactor::Origin => self
                .origins
                .iter()
                .position(|it| *it == line)
                .map_or(0.0, |at| 1.0 / (1.0 + at as f64)),
            LineFactor::Chain => mean(&|it, best| {
                softened(f64::from((best - it.get(Measure::Lent)) / 2.0).exp(), 0.005)
            }),
            LineFactor::Blame => {
                mean(&|it, _| softened(f64::from(it.get(Measure::Blame)).min(1.0), 1e-4))
            }
            LineFactor::Changed => self.changed.log_odds(line),
        });
        let raw = self.raw(line, contents);
        let feeding = steps
            .iter()
            .map(|&step| (step, self.feeds_predicates.on(step).max(feeds_crash.on(step))));
        ScoredLine {
            line,
            function: contents.function,
            log_score: self.request.model.log_score(&factors),
            raw,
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

    fn raw(&self, line: Line, contents: &Contents) -> Vec<(&'static str, f64)> {
        let BugFacts { counted, cohort, stacks, .. } = self.facts;
        let catalog = &counted.catalog;
        let steps = counted.graph.at_line(line);
        let count = |is: fn(&Action) -> bool| {
            steps.iter().filter(|it| is(&counted.graph.step(**it).table.action)).count() as f64
        };
        let function = &catalog.functions[contents.function as usize];
        let entered = counted.split(function.entered, cohort);
        let splits: Vec<_> = contents.ran.iter().map(|it| counted.split(*it, cohort)).collect();
        let best = splits
            .iter()
            .max_by(|a, b| {
                (a.information(cohort.all), a.failing)
                    .partial_cmp(&(b.information(cohort.all), b.failing))
                    .unwrap()
            })
            .copied()
            .unwrap_or_default();
        let mut raw = vec![
            ("fn", f64::from(contents.function)),
            ("fnline", f64::from(function.table.position.line)),
            ("NF", cohort.all.failing),
            ("NP", cohort.all.passing),
            ("crash", stacks.has_crash().into()),
            ("crashes_at", stacks.crashes_at(line)),
            ("on_stack", stacks.on_stack(contents.function)),
            ("stackline", stacks.part_in(Stack::Crash, line)),
            ("fnF", entered.failing),
            ("fnP", entered.passing),
            ("F", best.failing),
            ("P", best.passing),
            ("maxP", splits.iter().map(|it| it.passing).fold(0.0, f64::max)),
            ("nCond", count(|it| matches!(it, Action::Condition))),
            ("nAssign", count(|it| matches!(it, Action::Assign { .. }))),
            ("nCall", count(|it| matches!(it, Action::Call { .. }))),
            ("nRet", count(|it| matches!(it, Action::Return))),
            ("nJump", count(|it| matches!(it, Action::Jump))),
            ("nSteps", steps.len() as f64),
            ("nRepairs", contents.repairs.len() as f64),
            (
                "anyCure",
                contents
                    .best_repair(|it| ratio(it.trial.cured.into(), it.trial.failing_tried.into())),
            ),
            ("moved", contents.best_repair(|it| (!it.is_inert()).into())),
        ];
        for (names, is_value) in
            [(["bF", "bP", "bRF", "bRP"], false), (["vF", "vP", "vRF", "vRP"], true)]
        {
            let own =
                contents.all.iter().filter(|it| it.0.condition.threshold.is_some() == is_value);
            let best = own.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(it, _)| {
                (
                    it.holds,
                    counted
                        .split(catalog.predicates[it.condition.predicate as usize].reached, cohort),
                )
            });
            let (holds, reached) = best.unwrap_or_default();
            raw.extend(names.into_iter().zip([
                holds.failing,
                holds.passing,
                reached.failing,
                reached.passing,
            ]));
        }
        let best = contents
            .repairs
            .iter()
            .max_by(|a, b| a.cures_harmlessly().total_cmp(&b.cures_harmlessly()));
        let signs = best.and_then(|it| it.signs).unwrap_or_default();
        let trial = best.map(|it| it.trial).unwrap_or_default();
        raw.extend([
            ("xOnce", contents.best_repair(Repair::cures_once)),
            ("xFlawless", contents.best_repair(|it| it.is_flawless().into())),
            (
                "xHonest",
                contents.best_repair(|it| if it.is_dodge() { 0.0 } else { it.cures_harmlessly() }),
            ),
            (
                "xKeeps",
                contents.best_repair(|it| {
                    it.signs.map_or(0.0, |signs| f64::from(signs.kept_rare)) * it.cures_harmlessly()
                }),
            ),
            ("xNotices", contents.best_repair(|it| it.only_notices().into())),
            ("sKept", signs.kept.into()),
            ("sRare", signs.kept_rare.into()),
            ("sEffort", signs.kept_effort.into()),
            ("sLate", signs.lateness.into()),
            ("sLike", signs.likeness.into()),
            ("sTouched", signs.touched_share.into()),
            ("sBroken", signs.broken.into()),
            ("sDiverted", signs.diverted.into()),
            ("sTried", trial.failing_tried.into()),
            ("sCured", trial.cured.into()),
            ("sPassing", trial.passing_tried.into()),
            ("sChanged", trial.passing_changed.into()),
        ]);
        raw.push(("traces", self.traced.len() as f64));
        for (traced, _) in &self.traced {
            raw.extend(
                Measure::ALL.iter().map(|it| (it.name(), f64::from(traced.at(line).get(*it)))),
            );
        }
        raw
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
