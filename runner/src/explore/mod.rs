//! Makes passing and failing neighbours of the given cases, and keeps those that are evidence.
//!
//! Each distinct failure is first shrunk and then mutated, in rounds of a fixed size whose results
//! are taken in order, so that a seed and a run count fix the outcome on any number of cores.

pub(crate) mod contents;
mod frontier;
mod keeper;
mod lineage;
pub(crate) mod mutate;
mod seeds;
mod shrink;
mod sufficiency;
mod tokens;
pub(crate) mod variant;

use std::time::{Duration, Instant};

use culprit_analyzer::Signature;
use culprit_analyzer::report::Neighbours;
use culprit_store::{FailureRule, Outcome, Record, RunId};

use self::contents::Contents;
pub use self::keeper::Keeper;
use self::lineage::{Lineage, Worth};
use self::mutate::{Edit, Mutator};
pub use self::seeds::{Seed, Sowing, sow};
pub(crate) use self::sufficiency::Sufficiency;
use self::variant::Variant;
use crate::suite::stored::note_of;
use crate::{Execution, Job, Pool, Result, Stop};

const ROUND: usize = 32;
/// So many of a round are the user's own input, rearranged. Shrinking drops what a run needs to pass
/// through the failing code, such as the definition of a name, and mutation seldom brings it back.
const REARRANGED: usize = 4;
/// How many distinct failures are explored; the rarest are left as they are.
const MOST_LINEAGES: usize = 16;
/// How often a failing case is rerun before it is trusted.
const CHECKS: usize = 6;
/// The share of the budget that shrinking may take.
const SHRINKING: f64 = 0.2;
/// And of the wait that is meant, if exploring may end early.
const BRIEF_SHRINKING: f64 = 0.6;
/// The ranking counts as stable after this many runs without a lesson, if they are half of all.
const PATIENCE: u64 = 5000;
/// A mutant gets this long on top of a few times what its ancestor took.
const GRACE: Duration = Duration::from_millis(50);

#[derive(Clone, Debug)]
pub struct Settings {
    pub seed: u64,
    pub budget: Duration,
    /// Stop after so many runs, whatever the time.
    pub runs: Option<u64>,
    pub rule: FailureRule,
    pub stop: Stop,
}

#[derive(Clone, Debug, Default)]
pub struct Progress {
    pub shrinking: bool,
    pub executed: u64,
    /// Of those kept.
    pub failing: u64,
    pub passing: u64,
}

#[derive(Clone, Debug, Default)]
pub struct Exploration {
    pub progress: Progress,
    /// How many distinct failures were explored.
    pub failures: usize,
    pub kept: Vec<RunId>,
    /// Whether it ended early because nothing changed any more.
    pub stable: bool,
    /// The cases that did not fail alike each time, with how often they did, out of how many.
    pub unreliable: Vec<(String, usize, usize)>,
    /// Of the commonest failure.
    pub neighbours: Option<Neighbours>,
}

struct Explorer<'a> {
    pool: &'a mut Pool,
    keeper: Keeper<'a>,
    settings: &'a Settings,
    report: &'a mut dyn FnMut(&Progress),
    mutator: Mutator,
    lineages: Vec<Lineage>,
    timeout: Option<Duration>,
    stop: Stop,
    progress: Progress,
    last_lesson: u64,
}

/// Explores around the failing seeds or, until something fails, around the passing ones.
///
/// `pool` must run in scratch folders.
pub fn explore<'a>(
    seeds: &[Seed],
    pool: &'a mut Pool,
    keeper: Keeper<'a>,
    settings: &'a Settings,
    report: &'a mut dyn FnMut(&Progress),
) -> Result<Exploration> {
    explore_until(None, seeds, pool, keeper, settings, report)
}

/// As [`explore`], but it also ends once the runs suffice.
pub(crate) fn explore_until<'a>(
    sufficiency: Option<Sufficiency>,
    seeds: &[Seed],
    pool: &'a mut Pool,
    keeper: Keeper<'a>,
    settings: &'a Settings,
    report: &'a mut dyn FnMut(&Progress),
) -> Result<Exploration> {
    let started = Instant::now();
    let stop = settings.stop.with_deadline(started + settings.budget);
    pool.set_stop(&stop);
    let seeds: Vec<_> = seeds.iter().map(|seed| (seed, Variant::of(&seed.case))).collect();
    let largest = seeds.iter().map(|(_, variant)| variant.size()).max().unwrap_or(0);
    let mutator = Mutator::new(settings.seed, largest, &keeper.units());
    let (lineages, progress) = (Vec::new(), Progress::default());
    let mut explorer = Explorer {
        pool,
        keeper,
        settings,
        report,
        mutator,
        lineages,
        timeout: None,
        stop,
        progress,
        last_lesson: 0,
    };

    let unreliable = explorer.adopt(&seeds)?;
    if explorer.lineages.is_empty() && unreliable.is_empty() {
        explorer.seek_failure(&seeds)?;
    }
    let shrinking = settings.budget.mul_f64(SHRINKING);
    let brief = sufficiency.map(|it| it.wait().mul_f64(BRIEF_SHRINKING).max(shrinking / 2));
    explorer.shrink_all(Instant::now(), brief.map_or(shrinking, |it| it.min(shrinking)))?;
    let stable = explorer.mutate_all(sufficiency)?;
    let failures = explorer.lineages.len();
    let (neighbours, kept) = explorer.keeper.finish(explorer.lineages)?;
    Ok(Exploration { progress: explorer.progress, failures, kept, stable, unreliable, neighbours })
}

impl Explorer<'_> {
    fn is_spent(&self) -> bool {
        self.stop.is_set() || self.settings.runs.is_some_and(|runs| self.progress.executed >= runs)
    }

    fn fails_as(&self, record: &Record, signature: &Signature) -> bool {
        self.settings.rule.judge(&record.run) == Outcome::Failing
            && Signature::of(&record.run) == *signature
    }

    /// Starts a lineage from the smallest case of each failure that repeats. Returns the others.
    fn adopt(&mut self, seeds: &[(&Seed, Variant)]) -> Result<Vec<(String, usize, usize)>> {
        let rule = self.settings.rule;
        let with =
            |outcome| seeds.iter().filter(move |(seed, _)| rule.judge(&seed.record.run) == outcome);
        let mut failing: Vec<_> = with(Outcome::Failing).collect();
        failing.sort_by_cached_key(|(seed, variant)| {
            (Signature::of(&seed.record.run), variant.size())
        });
        let mut alike: Vec<_> = failing
            .chunk_by(|(a, _), (b, _)| Signature::of(&a.record.run) == Signature::of(&b.record.run))
            .collect();
        alike.sort_by_key(|seeds| !seeds.len());

        let (mut unreliable, mut slowest) = (Vec::new(), Duration::ZERO);
        for failures in alike.into_iter().take(MOST_LINEAGES) {
            let (Seed { case, record }, variant) = failures[0];
            let mut lineage = Lineage::new(variant.clone(), case.case.input.clone(), record);
            let reruns = self.pool.map(&[(); CHECKS], |executor, ()| {
                executor.execute(&Job { on_disk: false, ..case.job() })
            })?;
            let repeats = reruns
                .iter()
                .filter(|rerun| self.fails_as(&rerun.record, &lineage.signature))
                .count();
            if repeats < reruns.len() {
                let fails = |rerun: &&Execution| rule.judge(&rerun.record.run) == Outcome::Failing;
                let failed = reruns.iter().filter(fails).count();
                // That none failed may be the sandbox's doing, and not chance.
                if (1..reruns.len()).contains(&failed) {
                    self.keeper.note_tries(record.run.id, failed + 1, reruns.len() + 1)?;
                }
                unreliable.push((case.name.clone(), repeats, reruns.len()));
                continue;
            }
            slowest =
                slowest.max(reruns.iter().map(|rerun| rerun.elapsed).min().unwrap_or_default());
            let dice = &mut self.mutator.dice;
            for (seed, variant) in with(Outcome::Passing) {
                lineage.add_passing(variant, &seed.record, dice);
            }
            for (seed, variant) in &failures[1..] {
                lineage.add_failing(variant, &seed.record, dice);
            }
            self.lineages.push(lineage);
        }
        // A tight limit saves time, but under load it cuts off runs at random, and where a hang is
        // the failure it would invent some.
        let grace = if self.settings.runs.is_some() { 20 * GRACE } else { GRACE };
        self.timeout = (!rule.timeout && !self.lineages.is_empty()).then_some(4 * slowest + grace);
        Ok(unreliable)
    }

    fn execute(
        &mut self,
        namesake: Option<&culprit_store::Input>,
        variants: &[Variant],
    ) -> Result<Vec<Record>> {
        let left = self
            .settings
            .runs
            .map_or(usize::MAX, |runs| runs.saturating_sub(self.progress.executed) as usize);
        let (timeout, rule) = (self.timeout, self.settings.rule);
        let noted = self.pool.map(&variants[..variants.len().min(left)], |executor, variant| {
            let case = variant.case(namesake);
            let input = variant.input.as_ref().map(Contents::whole);
            let job = Job { input: input.as_deref(), timeout, ..Job::new("explored", &case) };
            let execution = executor.execute(&job)?;
            let run = &execution.record.run;
            Ok(((run.id, note_of(&execution, run, rule)), execution.record))
        })?;
        let (notes, records): (_, Vec<_>) = noted.into_iter().unzip();
        self.keeper.expect(notes);
        self.progress.executed += records.len() as u64;
        (self.report)(&self.progress);
        Ok(records)
    }

    /// Takes in a run of one of a lineage's variants, and stores it if it is evidence.
    fn absorb(&mut self, lineage: usize, variant: &Variant, record: Record) -> Result<Worth> {
        let dice = &mut self.mutator.dice;
        let outcome = self.settings.rule.judge(&record.run);
        let worth = match outcome {
            _ if record.run.modules.is_empty() => Worth::Nothing,
            Outcome::Excluded => Worth::Nothing,
            Outcome::Passing => self.lineages[lineage].add_passing(variant, &record, dice),
            Outcome::Failing => {
                let signature = Signature::of(&record.run);
                match self.lineages.iter_mut().find(|lineage| lineage.signature == signature) {
                    Some(lineage) if variant.size() < lineage.smallest.size() => {
                        lineage.add_failing(variant, &record, dice);
                        let former = std::mem::replace(&mut lineage.smallest, variant.clone());
                        if let Some(record) = lineage.smallest_record.replace(record) {
                            self.keeper.keep(&former, record)?;
                        }
                        self.progress.failing += 1;
                        return Ok(Worth::Counts);
                    }
                    Some(lineage) => lineage.add_failing(variant, &record, dice),
                    None => {
                        self.keeper.note_other(signature, variant, record);
                        return Ok(Worth::Nothing);
                    }
                }
            }
        };
        if worth == Worth::Teaches {
            self.last_lesson = self.progress.executed;
        }
        if worth != Worth::Nothing {
            *if outcome == Outcome::Failing {
                &mut self.progress.failing
            } else {
                &mut self.progress.passing
            } += 1;
            self.keeper.keep(variant, record)?;
        }
        Ok(worth)
    }

    /// With only passing seeds, mutates them until one fails.
    fn seek_failure(&mut self, seeds: &[(&Seed, Variant)]) -> Result<()> {
        let mut parents: Vec<_> = seeds.iter().map(|(_, variant)| variant.clone()).collect();
        let namesake = seeds.iter().find_map(|(seed, _)| seed.case.case.input.clone());
        let mut behaviours = rustc_hash::FxHashSet::default();
        self.timeout = (!self.settings.rule.timeout).then_some(20 * GRACE);
        while self.lineages.is_empty() && !parents.is_empty() && !self.is_spent() {
            let mutant = |_| {
                let [parent, donor] =
                    [(); 2].map(|()| &parents[self.mutator.dice.below(parents.len())]);
                self.mutator.mutate(parent, donor).0
            };
            let variants: Vec<_> = (0..ROUND).map(mutant).collect();
            for (record, variant) in
                self.execute(namesake.as_ref(), &variants)?.into_iter().zip(variants)
            {
                if self.settings.rule.judge(&record.run) == Outcome::Failing {
                    let mut lineage = Lineage::new(variant, namesake.clone(), &record);
                    lineage.smallest_record = Some(record);
                    self.lineages.push(lineage);
                    self.progress.failing += 1;
                    return Ok(());
                }
                let outcomes = record
                    .units
                    .iter()
                    .flat_map(|unit| unit.outcomes.iter().map(|&outcome| (unit.unit, outcome)));
                if outcomes.filter(|&outcome| behaviours.insert(outcome)).count() > 0 {
                    parents.push(variant);
                }
            }
        }
        Ok(())
    }

    fn shrink_all(&mut self, started: Instant, time: Duration) -> Result<()> {
        self.progress.shrinking = true;
        for lineage in 0..self.lineages.len() {
            let share = (lineage + 1) as f64 / self.lineages.len() as f64;
            let limit = match self.settings.runs {
                Some(runs) => Limit::Runs((runs as f64 * SHRINKING * share) as u64),
                None => Limit::Time(started + time.mul_f64(share)),
            };
            let smallest = self.lineages[lineage].smallest.clone();
            shrink::shrink(smallest, &mut Shrinker { explorer: self, lineage, limit })?;
        }
        self.progress.shrinking = false;
        Ok(())
    }

    /// Returns whether the ranking became stable.
    fn mutate_all(&mut self, sufficiency: Option<Sufficiency>) -> Result<bool> {
        for lineage in (0..self.lineages.len()).cycle() {
            let quiet = self.progress.executed - self.last_lesson;
            if quiet >= PATIENCE.max(self.last_lesson) {
                return Ok(true);
            }
            let Progress { executed, passing, .. } = self.progress;
            let suffice = |it: Sufficiency| it.is_reached(executed, passing, self.lineages.len());
            if self.is_spent() || sufficiency.is_some_and(suffice) {
                break;
            }
            let family = &self.lineages[lineage];
            let mutant = |nth| {
                if nth < REARRANGED {
                    return self.mutator.rearrange(&family.original);
                }
                let [parent, donor] = [(); 2].map(|()| family.parent(&mut self.mutator.dice));
                self.mutator.mutate(parent, donor)
            };
            let (variants, edits): (Vec<Variant>, Vec<Vec<Edit>>) = (0..ROUND).map(mutant).unzip();
            let namesake = family.namesake.clone();
            for (index, record) in
                self.execute(namesake.as_ref(), &variants)?.into_iter().enumerate()
            {
                let worth = self.absorb(lineage, &variants[index], record)?;
                self.mutator.credit(&edits[index], worth != Worth::Nothing);
            }
        }
        Ok(false)
    }
}

enum Limit {
    Runs(u64),
    Time(Instant),
}

/// Shrinks one lineage. What it tries on the way is as near to the failure as runs get.
struct Shrinker<'a, 'b> {
    explorer: &'a mut Explorer<'b>,
    lineage: usize,
    limit: Limit,
}

impl shrink::Judge for Shrinker<'_, '_> {
    fn first_failing(&mut self, candidates: &[Variant]) -> Result<Option<usize>> {
        let namesake = self.explorer.lineages[self.lineage].namesake.clone();
        let records = self.explorer.execute(namesake.as_ref(), candidates)?;
        let signature = &self.explorer.lineages[self.lineage].signature;
        let first = records.iter().position(|record| self.explorer.fails_as(record, signature));
        for (record, variant) in records.into_iter().zip(candidates) {
            self.explorer.absorb(self.lineage, variant, record)?;
        }
        Ok(first)
    }

    fn is_tired(&self) -> bool {
        self.explorer.is_spent()
            || match self.limit {
                Limit::Runs(runs) => self.explorer.progress.executed >= runs,
                Limit::Time(deadline) => Instant::now() >= deadline,
            }
    }
}
