//! Rounds of experiments on one snapshot, which share their checked cases and their forced runs.

use std::ffi::OsString;
use std::sync::Arc;

use culprit_analyzer::Plan;
use culprit_store::{
    Finding, Invocation, Outcome, Run, RunId, Snapshot, Store, StoredSigns, StoredVerdict,
};
use rustc_hash::FxHashMap;

use super::bench::{Bench, Laboratory};
use super::census::Census;
use super::checker::{Checker, spread};
use super::code::Code;
use super::gates::Causes;
use super::rig::{Rig, share_out};
use super::specimen::{Cost, Indexed, Specimen};
use super::trial::{self, Answer};
use super::witnesses::MadeUp;
use super::work::Work;
use crate::{Error, NamedCase, Options, Pool, Replayer, Result, Setup, Stop};

/// So many passing cases show what the program normally gets done.
const PASSING_SAMPLED: usize = 8;

/// How to rerun the cases.
pub struct Settings<'a> {
    /// In place of the stored command, unless it is empty.
    pub command: &'a [OsString],
    pub workers: usize,
    pub options: Options,
}

#[derive(Debug, Default)]
pub struct Confirmation {
    pub verdicts: Vec<StoredVerdict>,
    /// How many of the experiments were carried out.
    pub finished: usize,
    /// Whether the program on disk is no longer the one whose runs are stored.
    pub rebuilt: bool,
}

pub struct Session<'a> {
    snapshot: &'a Snapshot,
    laboratory: Laboratory<'a>,
    setup: Setup,
    rigs: Vec<Rig>,
    /// By the failures that they were made from.
    made_up: FxHashMap<Vec<RunId>, Arc<MadeUp>>,
    causes: Causes,
}

/// What one round found.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Round {
    /// Its verdicts may revise those of earlier rounds.
    pub confirmation: Confirmation,
    pub signs: Vec<StoredSigns>,
    /// A failing case of a bug that could not be tested, since none failed as stored.
    pub astray: Option<(Invocation, NamedCase)>,
}

impl Round {
    pub fn save(&self, store: &Store) -> Result<()> {
        store.add_signs(&self.signs)?;
        Ok(store.add_verdicts(&self.confirmation.verdicts)?)
    }
}

impl<'a> Session<'a> {
    /// Reads the passing runs. Nothing is run yet. The settings' options replace the setup's.
    pub fn open(setup: &Setup, snapshot: &'a Snapshot, settings: &Settings<'a>) -> Result<Self> {
        let runs = snapshot.runs()?;
        let replayer = Replayer::new(snapshot, &runs, settings.command);
        let failures = runs.iter().filter(|run| snapshot.rule().judge(run) == Outcome::Failing);
        // CTest's tests share their folders, so they run one at a time.
        let is_ctest = |run: &Run| {
            let invocation = run.replay.as_ref().and_then(|it| snapshot.invocation(it.invocation));
            invocation.is_some_and(|invocation| invocation.ctest.is_some())
        };
        let workers = if failures.clone().any(is_ctest) { 1 } else { settings.workers };
        let largest = failures.filter_map(|run| Some(run.input()?.length)).max().unwrap_or(0);
        let setup = Setup { options: settings.options.clone(), ..setup.clone() };
        let rigs =
            (0..Pool::affordable(workers, largest)).map(|_| Rig::new(&setup.modules, &setup));
        let laboratory = Laboratory {
            rule: snapshot.rule(),
            code: Code::new(snapshot.units()),
            census: Census::take(snapshot, &runs)?,
            checker: Checker::new(snapshot, replayer, settings.command),
            effects: Default::default(),
        };
        let (made_up, causes) = Default::default();
        Ok(Self { snapshot, laboratory, rigs: rigs.collect(), setup, made_up, causes })
    }

    pub(crate) fn laboratory(&self) -> &Laboratory<'a> {
        &self.laboratory
    }

    pub(crate) fn workers(&self) -> usize {
        self.rigs.len()
    }

    /// As many as its own, for runs that need other settings.
    pub(crate) fn fresh_rigs(&self, stop: &Stop) -> Vec<Rig> {
        let fresh = |_| {
            let mut rig = Rig::new(&self.setup.modules, &self.setup);
            rig.set_stop(stop);
            rig
        };
        self.rigs.iter().map(fresh).collect()
    }

    /// A plan's reliable failures, each with its index, and what a passing case may cost.
    pub(crate) fn failures(&mut self, plan: &Plan, stop: &Stop) -> Result<(Vec<Indexed>, Cost)> {
        let usual = Cost::usual(self.passing(stop)?.iter().map(Arc::as_ref));
        Ok((self.laboratory.checker.failures(&mut self.rigs, plan)?, usual))
    }

    /// A sample of the passing cases. The stop holds for later runs too.
    fn passing(&mut self, stop: &Stop) -> Result<Vec<Arc<Specimen>>> {
        self.rigs.iter_mut().for_each(|rig| rig.set_stop(stop));
        let Laboratory { census, checker, .. } = &self.laboratory;
        let runs = spread(&Vec::from_iter(&census.runs), PASSING_SAMPLED);
        Ok(checker.specimens(&mut self.rigs, &runs)?.into_iter().map(|it| it.1).collect())
    }

    /// Tries the plans' experiments, each bug's best first, until they are done or told to stop.
    /// `advance` is called after each. One that an earlier round tried costs no run.
    pub fn run(&mut self, plans: &[Plan], stop: &Stop, advance: impl Fn() + Sync) -> Result<Round> {
        let passing = self.passing(stop)?;
        let Self { snapshot, laboratory, rigs, made_up, causes, .. } = self;
        let (laboratory, checker) = (&*laboratory, &laboratory.checker);
        let work = Work::new(&laboratory.code, passing.iter().map(|it| &it.unforced.record));
        let usual = Cost::usual(passing.iter().map(Arc::as_ref));

        let (mut benches, (traces, _)) = (Vec::new(), snapshot.store().traces()?);
        for plan in plans.iter().filter(|plan| !plan.experiments.is_empty()) {
            let failing = checker.failures(rigs, plan)?;
            let parents: Vec<_> = failing.iter().map(|(_, specimen)| specimen).collect();
            let made_up = made_up
                .entry(failing.iter().map(|&(index, _)| plan.failures[index].id).collect())
                .or_insert_with(|| MadeUp::new(snapshot, &parents, &passing).into())
                .clone();
            let chains = traces.iter().filter_map(|trace| {
                Some((plan.failures.iter().position(|run| run.id == trace.run)?, &trace.steps[..]))
            });
            let chains = chains.collect();
            benches
                .push((plan, Bench { laboratory, failing, chains, made_up, work: &work, usual }));
        }
        let mut round = Round::default();
        let mut untested = benches.iter().filter(|(_, bench)| bench.failing.is_empty());
        if checker.saw_another_build() && untested.clone().count() == benches.len() {
            round.confirmation.rebuilt = true;
            return Ok(round);
        }
        // A stop may have cut the checks short, and then they prove nothing.
        if stop.is_set() {
            return Ok(round);
        }
        round.astray = untested.find_map(|(plan, _)| checker.first_case(plan));

        let longest = plans.iter().map(|plan| plan.experiments.len()).max().unwrap_or(0);
        let turns: Vec<_> = (0..longest)
            .flat_map(|rank| {
                let benches = benches.iter();
                benches.filter_map(move |(plan, bench)| {
                    Some((*plan, bench, plan.experiments.get(rank)?))
                })
            })
            .collect();
        let answers = share_out(rigs, &turns, |rig, &(plan, bench, experiment)| {
            if stop.is_set() {
                return Err(Error::Stopped);
            }
            let answer = if experiment.change.is_none() && !checker.can_repeat(plan) {
                let why = "its runs cannot be repeated; give `confirm` a command that fails";
                Some(Answer::untested(bench, why))
            } else {
                trial::answer(rig, bench, experiment)?
            };
            advance();
            Ok(answer)
        })?;
        round.confirmation.finished = answers.len();
        for (turn, answer) in answers {
            let ((plan, _, experiment), Some(answer)) = (turns[turn], answer) else { continue };
            let run = |index: usize| plan.failures[index].id;
            let verdict = StoredVerdict {
                build: plan.failures[0].modules.to_vec(),
                predicate: experiment.predicate,
                failing_runs: answer.tried.into_iter().map(run).collect(),
                threshold: experiment.threshold,
                finding: answer.finding,
                trial: answer.trial,
            };
            causes.note(&verdict, answer.onsets.into_iter().map(|it| (run(it.0), it.1)).collect());
            round.signs.extend(answer.signs.map(|signs| StoredSigns::new(&verdict, signs)));
            round.confirmation.verdicts.push(verdict);
        }
        for gate in causes.take_gates() {
            let verdicts = &mut round.confirmation.verdicts;
            verdicts.retain(|it| *it != StoredVerdict { finding: Finding::Cause, ..gate.clone() });
            verdicts.push(gate);
        }
        Ok(round)
    }
}
