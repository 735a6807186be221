//! Forces predicates false on stored cases, to tell causes from gates and bystanders, and tries
//! small repairs on them.

mod bench;
mod repair;
mod rig;
mod witnesses;
mod work;

use std::ffi::OsString;
use std::sync::atomic::{AtomicBool, Ordering};

use culprit_analyzer::{Experiment, Plan, Signature};
use culprit_store::{Finding, Modules, Outcome, Run, Snapshot, StoredVerdict, Trial};

use self::bench::{Bench, FAILING_TRIED, Specimen};
use self::repair::RepairTrial;
use self::rig::{Rig, share_out};
use self::witnesses::{Witness, Witnesses};
use self::work::Work;
use crate::{Error, Execution, Options, Replayer, Result, Suite, Target};

/// More failures than are tried stand by, for predicates that hold in only some.
const FAILING_CHECKED: usize = 2 * FAILING_TRIED;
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
    let mut rigs: Vec<_> =
        (0..workers.max(1)).map(|_| Rig::new(&modules, &settings.options)).collect();
    let checker = Checker { snapshot, replayer, settings, rebuilt: AtomicBool::new(false) };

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
    let rebuilt = checker.rebuilt.load(Ordering::Relaxed)
        && benches.iter().all(|bench| bench.failing.is_empty());
    if rebuilt {
        return Ok(Confirmation { rebuilt, ..Confirmation::default() });
    }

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
    Ok(Confirmation {
        finished: verdicts.len(),
        verdicts: verdicts.into_iter().filter_map(|(_, verdict)| verdict).collect(),
        rebuilt,
    })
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

/// Finds the stored runs that still run as they did.
struct Checker<'a> {
    snapshot: &'a Snapshot,
    replayer: Replayer<'a>,
    settings: &'a Settings<'a>,
    rebuilt: AtomicBool,
}

impl Checker<'_> {
    fn is_as_stored(&self, run: &Run, execution: &Execution) -> bool {
        let (rule, again) = (self.snapshot.rule(), &execution.record);
        if !again.units.iter().all(|unit| self.snapshot.units().contains_key(&unit.unit)) {
            self.rebuilt.store(true, Ordering::Relaxed);
            return false;
        }
        rule.judge(&again.run) == rule.judge(run)
            && (rule.judge(run) == Outcome::Passing
                || Signature::of(&again.run) == Signature::of(run))
    }

    fn specimen(&self, rig: &mut Rig, run: &Run) -> Result<Option<Specimen>> {
        let (invocation, case) = (self.replayer.invocation(run)?, self.replayer.case(run)?);
        Specimen::check(rig, invocation, case, |execution| self.is_as_stored(run, execution))
    }

    fn witness<'w>(&self, rig: &mut Rig, witness: &'w Witness) -> Result<Option<&'w Specimen>> {
        if witness.specimen.get().is_none() {
            // Another worker may have checked it meanwhile, and either answer will do.
            let _ = witness.specimen.set(self.specimen(rig, &witness.run)?);
        }
        Ok(witness.specimen.get().and_then(Option::as_ref))
    }

    fn specimens(&self, rigs: &mut [Rig], runs: &[&Run]) -> Result<Vec<(usize, Specimen)>> {
        let checked = share_out(rigs, runs, |rig, run| self.specimen(rig, run))?;
        Ok(checked.into_iter().filter_map(|(index, specimen)| Some((index, specimen?))).collect())
    }

    /// A bug's reliable failures, each with its index in the plan.
    fn failures(&self, rigs: &mut [Rig], plan: &Plan) -> Result<Vec<(usize, Specimen)>> {
        let replayable: Vec<usize> = (0..plan.failures.len())
            .filter(|&index| plan.failures[index].replay.is_some())
            .collect();
        if replayable.is_empty() && !self.settings.command.is_empty() {
            // The runs came from the field, so the command has to fail by itself.
            let suite =
                Suite::new(&Target { command: self.settings.command.into(), ..Target::default() })?;
            let as_stored = |execution: &Execution| self.is_as_stored(&plan.failures[0], execution);
            let specimen =
                Specimen::check(&mut rigs[0], suite.invocation, suite.cases[0].load()?, as_stored)?;
            return Ok(specimen.map(|specimen| (0, specimen)).into_iter().collect());
        }
        // Every other one first, so that the first few differ as much as they can.
        let mut chosen = spread(&replayable, FAILING_CHECKED);
        chosen = [0, 2, 1, 3]
            .iter()
            .flat_map(|&start| chosen.iter().copied().skip(start).step_by(4))
            .collect();
        let runs: Vec<&Run> = chosen.iter().map(|&index| &plan.failures[index]).collect();
        Ok(self
            .specimens(rigs, &runs)?
            .into_iter()
            .map(|(nth, specimen)| (chosen[nth], specimen))
            .collect())
    }
}

/// At most `count` of the items, evenly spaced from the first.
fn spread<T: Copy>(items: &[T], count: usize) -> Vec<T> {
    let count = count.min(items.len());
    (0..count).map(|nth| items[nth * items.len() / count]).collect()
}

fn is_passing_case(snapshot: &Snapshot, run: &Run) -> bool {
    run.replay.is_some()
        && !run.modules.is_empty()
        && snapshot.rule().judge(run) == Outcome::Passing
}

fn input_digest(run: &Run) -> Option<u128> {
    Some(run.replay.as_ref()?.case.input.as_ref()?.digest)
}
