//! Forces predicates false on stored cases, to tell causes from gates and bystanders, and tries
//! small repairs on them.

mod bench;
mod checker;
mod repair;
mod rig;
mod witnesses;
mod work;

use std::ffi::OsString;

use culprit_analyzer::{Experiment, Plan};
use culprit_store::{Finding, Invocation, Modules, Run, Snapshot, StoredVerdict, Trial};

use self::bench::{Bench, Specimen};
use self::checker::{Checker, spread};
use self::repair::RepairTrial;
use self::rig::{Rig, share_out};
use self::witnesses::{Witnesses, input_digest, is_passing_case};
use self::work::Work;
use crate::{Error, NamedCase, Options, Policy, Pool, Replayer, Result, Setup};

const PASSING_TRIED: usize = 8;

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

/// Tries the plans' experiments, each bug's best first, until they are done or told to stop.
/// `advance` is called after each.
pub fn confirm(
    snapshot: &Snapshot,
    plans: &[Plan],
    settings: &Settings,
    advance: impl Fn() + Sync,
) -> Result<Confirmation> {
    Ok(confirm_within(&Policy::default(), snapshot, plans, settings, advance)?.0)
}

/// Also returns a failing case of a bug that could not be tested, since none failed as stored.
pub(crate) fn confirm_within(
    sandbox: &Policy,
    snapshot: &Snapshot,
    plans: &[Plan],
    settings: &Settings,
    advance: impl Fn() + Sync,
) -> Result<(Confirmation, Option<(Invocation, NamedCase)>)> {
    let runs = snapshot.runs()?;
    let replayer = Replayer::new(snapshot, &runs, settings.command);
    let modules = Modules::new();
    // CTest's tests share their folders, so they run one at a time.
    let is_ctest =
        |run: &Run| replayer.invocation(run).is_ok_and(|invocation| invocation.ctest.is_some());
    let workers = if plans.iter().flat_map(|plan| plan.failures.first()).any(is_ctest) {
        1
    } else {
        settings.workers
    };
    let failures = plans.iter().flat_map(|plan| &plan.failures);
    let largest = failures.filter_map(|run| Some(run.input()?.length)).max().unwrap_or(0);
    let setup = Setup { sandbox: sandbox.clone(), ..settings.options.clone().into() };
    let mut rigs: Vec<_> =
        (0..Pool::affordable(workers, largest)).map(|_| Rig::new(&modules, &setup)).collect();
    let checker = Checker::new(snapshot, replayer, settings.command);

    let mut passing: Vec<&Run> = runs.iter().filter(|run| is_passing_case(snapshot, run)).collect();
    passing.sort_by_cached_key(|run| (input_digest(run), &run.name));
    let passing = checker.specimens(&mut rigs, &spread(&passing, PASSING_TRIED))?;
    let passing: Vec<Specimen> = passing.into_iter().map(|(_, specimen)| specimen).collect();
    let work =
        Work::new(snapshot.units(), passing.iter().map(|specimen| &specimen.unforced.record));

    let mut benches = Vec::new();
    for plan in plans {
        let failing = if plan.experiments.is_empty() {
            Vec::new()
        } else {
            checker.failures(&mut rigs, plan)?
        };
        benches.push(Bench { failing, passing: &passing, work: &work, rule: snapshot.rule() });
    }
    let rebuilt =
        checker.saw_another_build() && benches.iter().all(|bench| bench.failing.is_empty());
    if rebuilt {
        return Ok((Confirmation { rebuilt, ..Confirmation::default() }, None));
    }
    let mut untested = plans
        .iter()
        .zip(&benches)
        .filter(|(plan, bench)| !plan.experiments.is_empty() && bench.failing.is_empty());
    let astray = untested.find_map(|(plan, _)| checker.first_case(plan));

    let witnesses = Witnesses::find(snapshot, plans)?;
    let longest = plans.iter().map(|plan| plan.experiments.len()).max().unwrap_or(0);
    let turns: Vec<_> = (0..longest)
        .flat_map(|rank| {
            plans
                .iter()
                .zip(&benches)
                .filter_map(move |(plan, bench)| Some((plan, bench, plan.experiments.get(rank)?)))
        })
        .collect();
    let verdicts = share_out(&mut rigs, &turns, |rig, &(plan, bench, experiment)| {
        // A stop may have cut the checks short, and then they prove nothing.
        if settings.options.stop.is_set() {
            return Err(Error::Stopped);
        }
        let answer = match experiment.change {
            Some(change) => RepairTrial::run(rig, bench, experiment, &witnesses, &checker)?
                .map(|it| (Finding::Repair(change), it.trial, it.tried)),
            None => Some(judge(rig, plan, bench, experiment, settings)?),
        };
        advance();
        Ok(answer.map(|(finding, trial, tried)| StoredVerdict {
            build: plan.failures[0].modules.to_vec(),
            predicate: experiment.predicate,
            failing_runs: tried.into_iter().map(|index| plan.failures[index].id).collect(),
            threshold: experiment.threshold,
            finding,
            trial,
        }))
    })?;
    let confirmation = Confirmation {
        finished: verdicts.len(),
        verdicts: verdicts.into_iter().filter_map(|(_, verdict)| verdict).collect(),
        rebuilt,
    };
    Ok((confirmation, astray))
}

/// A predicate's verdict, and the indices of the failures that it speaks for.
fn judge(
    rig: &mut Rig,
    plan: &Plan,
    bench: &Bench,
    experiment: &Experiment,
    settings: &Settings,
) -> Result<(Finding, Trial, Vec<usize>)> {
    let is_replayable =
        !settings.command.is_empty() || plan.failures.iter().any(|run| run.replay.is_some());
    let (finding, trial) = if is_replayable {
        bench.test(rig, experiment)?
    } else {
        let why = "its runs cannot be repeated; give `confirm` a command that fails";
        (Finding::Untested(why.into()), Trial::default())
    };
    let tried = bench.failing.iter().map(|&(index, _)| index);
    Ok((finding, trial, tried.chain(bench.failing.is_empty().then_some(0)).collect()))
}
