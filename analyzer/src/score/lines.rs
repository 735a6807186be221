//! Scores the source lines as the place to fix one bug.

use std::collections::BTreeSet;

use culprit_format::sites::Action;
use culprit_format::testing::ASSERT_FAILURE;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::bugs::facts::BugFacts;
use crate::bugs::slice::{Lead, Slicer};
use crate::program::catalog::Line;
use crate::program::graph::StepIndex;
use crate::runs::counted::{Cohort, Condition};
use crate::runs::edit::Edit;
use crate::runs::repair::Repair;
use crate::runs::split::{Split, ratio};
use crate::score::changed::{Changed, Marked};
use crate::score::contents::{Contents, gather};
use crate::score::cures::{self, Cure};
use crate::score::factors::{LineFactor, evaluate, softened};
use crate::score::options::Request;
use crate::score::predicates::ScoredPredicate;
use crate::score::traced::TracedFailure;
use crate::trace::Measure;

/// What is left of a line's evidence on the next line that ran.
const FADE: f64 = 0.6;
/// The merit allowed to repairs that were not tried, so that a poor one does not win by being alone.
const UNSEEN_RIVAL: f64 = 0.3;
/// The numbers of lines between which a program goes from small to large.
const SMALL: f64 = 40.0;
const LARGE: f64 = 400.0;
/// What some evidence counts for in a small program, where every line is near the failure and many
/// a change happens to cure it.
const LEAST_BREADTH: f64 = 0.35;
/// With fewer of the user's own failures, counts cannot tell what the crash needs from what one
/// input happens to do: runs that are made up from it all take its path.
const ENOUGH_OWN_FAILURES: usize = 5;
/// How much less an assertion or a check counts, where the failure alone leads to it first.
const NOTICING: f64 = 3.0;

pub struct ScoredLine {
    pub line: Line,
    pub function: u32,
    pub factors: Vec<f64>,
    /// That it is the fault.
    pub chance: f64,
    /// Its best predicate, and that one's score beside the best of all.
    pub predicate: Option<(Condition, f64)>,
    /// The step on it that matters most to the crash.
    pub feeder: Option<(StepIndex, f64)>,
    /// The change to it that came nearest to a fix.
    pub repair: Option<Repair>,
    /// As [`Cure::edit`].
    pub edit: Option<Edit>,
}

/// What takes other lines to work out. Each list is in the order of `lines`.
struct Scorer<'a> {
    facts: &'a BugFacts<'a>,
    traced: &'a [TracedFailure<'a>],
    lines: &'a [(Line, Contents)],
    places: Vec<f64>,
    blames: Vec<f64>,
    ages: Vec<f64>,
    /// From [`LEAST_BREADTH`] for a small program to 1 for a large one.
    breadth: f64,
    /// The best predicate score in each function.
    functions: FxHashMap<u32, f64>,
    /// The most that any predicate tells about failure.
    best_information: f64,
    origins: Vec<Line>,
    changed: Changed,
    every_failure: Cohort,
    /// The share of the failures that show the commonest line: the rate, if functions were sampled.
    recorded: f64,
    cures: Vec<Cure>,
    /// The sum of their merits.
    all_harmless: f64,
    is_lone_crash: bool,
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
    let lines = &gather(facts, predicates)[..];
    let marked = Marked::new(request.changes.as_ref(), &counted.catalog);
    let contents = || lines.iter().map(|(_, contents)| contents);
    let ochiai = |split: Split| ratio(split.failing, split.total().sqrt());
    let coverage = |contents: &Contents| {
        let splits = contents.ran.iter().map(|&ran| counted.split(ran, facts.cohort));
        splits.map(ochiai).fold(0.0, f64::max)
    };
    let blame = |(line, _): &(Line, Contents)| {
        mean(traced.iter().map(|it| f64::from(it.at(*line).get(Measure::Blame)).min(1.0)))
    };
    let mut functions = FxHashMap::<u32, f64>::default();
    for contents in contents() {
        let best = functions.entry(contents.function).or_default();
        *best = best.max(contents.predicate_score());
    }
    let origins: Vec<_> = origins.iter().map(|it| counted.graph.step(*it).line).collect();
    let cures = cures::weigh(facts, traced, lines, &origins);
    let scorer = Scorer {
        facts,
        traced,
        lines,
        places: places(contents().map(coverage).collect()),
        blames: spread(lines, lines.iter().map(blame)),
        ages: ages(lines, traced),
        breadth: (lines.len() as f64 / SMALL).log(LARGE / SMALL).clamp(LEAST_BREADTH, 1.0),
        functions,
        best_information: predicates.iter().map(|it| it.measure.information).fold(0.0, f64::max),
        origins,
        changed: Changed::among(lines.iter().map(|(line, _)| *line), &marked, traced),
        recorded: contents().map(|it| it.recall(counted, facts.cohort)).fold(0.0, f64::max),
        every_failure: counted.reported_failures(),
        all_harmless: cures.iter().map(|cure| cure.merit).sum(),
        cures,
        is_lone_crash: is_lone_crash(facts),
    };
    let mut scored: Vec<_> = (0..lines.len()).into_par_iter().map(|at| scorer.score(at)).collect();
    let chances = request.model.chances(&Vec::from_iter(scored.iter().map(|it| &it.factors[..])));
    scored.iter_mut().zip(chances).for_each(|(line, chance)| line.chance = chance);
    let path = |scored: &ScoredLine| {
        (counted.catalog.files[scored.line.file as usize].path, scored.line.number)
    };
    scored.sort_by(|a, b| b.chance.total_cmp(&a.chance).then_with(|| path(a).cmp(&path(b))));
    scored
}

fn is_lone_crash(facts: &BugFacts) -> bool {
    let BugFacts { counted, cohort, stacks, .. } = facts;
    let failures = || cohort.members.iter().map(|it| &counted.endings.failures[it]);
    let signatures: BTreeSet<_> = failures().map(|failure| &failure.signature).collect();
    let own_cases = signatures.into_iter().filter_map(|it| counted.endings.reported.get(it));
    // A leak's report has a stack too, but its trace starts far from the missing release.
    stacks.has_crash()
        && !failures().any(|failure| failure.record.run.leaked())
        && own_cases.map(|cases| cases.len()).sum::<usize>() < ENOUGH_OWN_FAILURES
}

impl Scorer<'_> {
    fn score(&self, at: usize) -> ScoredLine {
        let BugFacts { counted, cohort, stacks, feeds_crash, .. } = self.facts;
        let (line, ref contents) = self.lines[at];
        let function = &counted.catalog.functions[contents.function as usize];
        let steps = counted.graph.at_line(line);
        let recall = |cohort| ratio(contents.recall(counted, cohort), self.recorded).min(1.0);
        let action = |step: StepIndex| &counted.graph.step(step).table.action;
        let has = |is: fn(&Action) -> bool| f64::from(steps.iter().any(|&step| is(action(step))));
        let place = self.origins.iter().position(|origin| *origin == line);
        let origin = place.map_or(0.0, |place| 1.0 / (1.0 + place as f64));
        let Cure { merit: harmless, ref edit, is_downstream } = self.cures[at];
        let entering = counted.split(function.entered, cohort).information(cohort.all);
        let stores = has(|it| matches!(it, Action::Assign { constant: true, .. }));
        let jumps = has(|it| matches!(it, Action::Jump))
            * (1.0 - has(|it| matches!(it, Action::Call { .. })));
        let silent = stores.max(jumps) * (1.0 - has(|it| matches!(it, Action::Condition)));
        let notices = (has(aborts) * stacks.crashes_at(line))
            .max(contents.best_repair(|repair| repair.only_notices().into()))
            .max(is_downstream.into());
        let feeding = steps.iter().map(|&step| (step, feeds_crash.on(step)));
        let feeder = feeding.filter(|(_, weight)| *weight > 0.0).max_by(|a, b| a.1.total_cmp(&b.1));
        let is_unopposed = cohort.all.passing == 0.0;
        let factors = evaluate(LineFactor::ALL, |factor| match factor {
            // With nothing to tell the failures from, the predicates' order is only their nearness.
            LineFactor::Predicate | LineFactor::Implicated if is_unopposed => 0.0,
            LineFactor::Recall => softened(recall(cohort), 0.02),
            LineFactor::SharedByAll => {
                softened(recall(&self.every_failure).max(contents.predicate_score()), 0.3)
            }
            LineFactor::Coverage => -self.places[at].ln() * self.breadth,
            LineFactor::FunctionCoverage => softened(self.separation(entering), 0.03),
            LineFactor::Predicate => {
                // A constant or a jump has no operand but the condition that chose it.
                let choosers = self.guards(steps).filter(|_| silent > 0.0);
                let suspicions = choosers.chain([&self.lines[at]]).map(|it| self.suspicion(it));
                softened(suspicions.fold(0.0, f64::max), 0.02)
            }
            LineFactor::Guard => {
                let guarding = self.guards(steps).map(|(_, it)| it.tested).reduce(f64::max);
                let information = guarding.unwrap_or(entering).max(contents.tested);
                softened(self.separation(information), 0.05) * self.breadth
            }
            LineFactor::Implicated => {
                softened(self.functions[&contents.function].max(origin).max(harmless), 0.01)
            }
            LineFactor::Lifetime => stacks.part_in_lifetime(line),
            LineFactor::ArraySize => {
                let arrays =
                    steps.iter().filter(|it| matches!(action(**it), Action::Declare { .. }));
                arrays.map(|&step| feeds_crash.on(step)).fold(0.0, f64::max)
            }
            LineFactor::Notices => notices,
            LineFactor::Chain => {
                let early = mean(self.traced.iter().map(|it| softened(it.nearness(line), 0.005)));
                softened((early + self.ages[at]).exp(), 0.005) * self.breadth
            }
            LineFactor::Blame => softened(self.blames[at], 1e-3),
            LineFactor::Silent => silent,
            LineFactor::Returns => has(|it| matches!(it, Action::Return)) * self.breadth,
            // Many changes make a crash go away. Few make a result right in a large program, or
            // several results in a small one.
            LineFactor::Keeps if stacks.has_crash() => 0.0,
            LineFactor::Keeps => {
                contents.best_repair(|it| it.keeps() * self.breadth.max(it.cures()))
            }
            LineFactor::Harmless => harmless * self.worth_of_cures(),
            LineFactor::Unrivalled => {
                harmless / (self.all_harmless + UNSEEN_RIVAL) * self.worth_of_cures()
            }
            LineFactor::Cause => contents.has_cause.into(),
            LineFactor::OffByOne => contents.is_off_by_one.into(),
            LineFactor::Changed => self.changed.log_odds(line),
            LineFactor::ByFailure => {
                self.by_failure(line, feeder.map_or(0.0, |(_, weight)| weight))
                    + self.changed.log_odds(line)
                    - NOTICING * notices
            }
            LineFactor::LoneCrash => self.is_lone_crash.into(),
            LineFactor::Unopposed => is_unopposed.into(),
        });
        let repairs = contents.repairs.iter().copied();
        ScoredLine {
            line,
            function: contents.function,
            factors,
            chance: 0.0,
            predicate: contents.predicate,
            repair: repairs.max_by(|a, b| a.cures_harmlessly().total_cmp(&b.cures_harmlessly())),
            edit: edit.clone(),
            feeder,
        }
    }

    /// The more lines lead to a lone crash, the more of them can steer its one path round it.
    fn worth_of_cures(&self) -> f64 {
        if self.is_lone_crash { LEAST_BREADTH / self.breadth } else { 1.0 }
    }

    /// What so many nats tell of failure, beside the best predicate.
    fn separation(&self, information: f64) -> f64 {
        ratio(information, self.best_information).min(1.0)
    }

    /// The lines of the conditions that directly let these steps run.
    fn guards(&self, steps: &[StepIndex]) -> impl Iterator<Item = &(Line, Contents)> {
        let graph = &self.facts.counted.graph;
        let guards = steps.iter().map(|&step| graph.step(step)).flat_map(|step| {
            step.table.guards.iter().map(|&guard| graph.step(graph.within(step.function, guard)))
        });
        let known = guards.filter_map(|it| self.lines.binary_search_by_key(&it.line, |l| l.0).ok());
        known.map(|at| &self.lines[at])
    }

    /// The best predicate score on a line, or on those from which it takes its operands.
    fn suspicion(&self, (line, contents): &(Line, Contents)) -> f64 {
        let counted = self.facts.counted;
        let steps = counted.graph.at_line(*line);
        let slicer = Slicer::of(counted, self.facts.cohort.timed[0]);
        let leads = steps.iter().filter_map(|&step| {
            let time = slicer.timeline.of(counted.graph.step(step).ran)?.last;
            Some(Lead { step, time, weight: 1.0 })
        });
        let sources = leads.flat_map(|lead| slicer.operands(lead));
        let suspicion =
            sources.filter(|source| !steps.contains(&source.step)).filter_map(|source| {
                let line = counted.graph.step(source.step).line;
                let at = self.lines.binary_search_by_key(&line, |(line, _)| *line).ok()?;
                Some(source.weight * self.lines[at].1.predicate_score())
            });
        suspicion.fold(contents.predicate_score(), f64::max)
    }

    /// The log of a line's score by the traces. With none, the crash's stacks stand in, and how
    /// directly the line `feeds` it.
    fn by_failure(&self, line: Line, feeds: f64) -> f64 {
        if self.traced.is_empty() {
            softened(feeds, 0.03) + 2.0 * softened(self.facts.stacks.nearness(line), 1e-6)
        } else {
            softened(mean(self.traced.iter().map(|it| it.share(line))), 1e-7)
        }
    }
}

fn aborts(action: &Action) -> bool {
    matches!(action, Action::Call { callee: Some(name), .. } if name == ASSERT_FAILURE || name == "abort")
}

/// 0 of nothing.
fn mean(values: impl Iterator<Item = f64>) -> f64 {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    ratio(sum, count)
}

/// Each value's place from the greatest, which is 1. Equals share the middle of their places.
fn places(values: Vec<f64>) -> Vec<f64> {
    let mut sorted = values.clone();
    sorted.sort_by(|a, b| b.total_cmp(a));
    let place = |value: f64| {
        let first = sorted.partition_point(|&other| other > value) + 1;
        (first + sorted.partition_point(|&other| other >= value)) as f64 / 2.0
    };
    values.into_iter().map(place).collect()
}

/// Lends each line's value to its neighbours in the function: a missing statement or a wrong
/// condition lies beside the code that shows it.
fn spread(lines: &[(Line, Contents)], own: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut values: Vec<_> = own.collect();
    let down = (1..lines.len()).map(|to| (to - 1, to));
    let up = (1..lines.len()).rev().map(|from| (from, from - 1));
    for (from, to) in down.chain(up) {
        if lines[from].1.function == lines[to].1.function {
            values[to] = values[to].max(values[from] * FADE);
        }
    }
    values
}

/// Each line's [`TracedFailure::age`], as a mean over the traces that ran it. A line
/// that makes no event, such as a `break`, goes with the one before it.
fn ages(lines: &[(Line, Contents)], traced: &[TracedFailure]) -> Vec<f64> {
    let mut last = None;
    let of_line = |(line, contents): &(Line, Contents)| {
        let mut ran = traced.iter().filter_map(|it| it.age(*line)).peekable();
        if ran.peek().is_some() {
            last = Some((contents.function, mean(ran)));
        }
        last.filter(|(function, _)| *function == contents.function).map_or(0.0, |it| it.1)
    };
    lines.iter().map(of_line).collect()
}
