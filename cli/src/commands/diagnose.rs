//! `culprit diagnose`: run, explore, rank and confirm, within one budget.

use std::collections::HashSet;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::bail;
use culprit_analyzer::{Wanted, analyze, plan_experiments};
use culprit_runner::explore::Exploration;
use culprit_runner::{Suite, Tally};
use culprit_store::{Outcome, Selection};

use super::confirm::{LEADING, force};
use super::explore::{Search, SearchOptions, unreliability};
use super::rank::RankingOptions;
use crate::output::Output;

/// The shares of the budget by which running the user's cases, and exploring, must be over.
const RUNNING: f64 = 0.5;
const EXPLORING: f64 = 0.6;
/// And forcing, less the time that the last ranking will take.
const FORCING: f64 = 0.96;
/// The most that one case among several may take, unless the user says otherwise.
const ONE_CASE: f64 = 0.08;
/// How often a few passing cases are rerun before they are said not to fail.
const SECOND_CHANCES: usize = 12;

/// From a failing input to the line to fix: run, explore, rank and confirm in one go
///
/// Made-up inputs run in a scratch folder under limits, but that is not a sandbox.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  culprit diagnose --inputs crash.bin -- ./prog @@
  culprit diagnose --inputs afl-out/ --budget 5m -- ./prog @@
  culprit diagnose --cases cases.jsonl --format html -- ./prog > report.html")]
pub struct Arguments {
    #[command(flatten)]
    search: SearchOptions,
    #[command(flatten)]
    ranking: RankingOptions,
    #[command(flatten)]
    output: Output,
}

pub fn execute(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let search = Search::begin(&arguments.search)?;
    let mut suite = arguments.search.target.suite(search.store.path())?;
    if arguments.search.target.timeout.is_none()
        && suite.cases.len() > 1
        && suite.invocation.ctest.is_none()
    {
        // Otherwise a few hangs would use up the budget before the crash was run.
        suite.invocation.timeout = suite.invocation.timeout.min(search.budget.mul_f64(ONE_CASE));
    }
    let can_explore = suite.invocation.expect.is_none() && suite.invocation.ctest.is_none();
    let (sowing, tally) =
        search.run(&suite, &search.until(if can_explore { RUNNING } else { EXPLORING }))?;
    if tally.failing == 0 {
        let problem = why_nothing_fails(&search, &suite, &tally)?;
        search.finish()?;
        bail!(problem);
    }

    let mut warnings = Vec::new();
    if tally.total() < suite.cases.len() {
        warnings.push(format!(
            "Only {} of the {} cases ran in time. Raise `--budget` to use them all.",
            tally.total(),
            suite.cases.len()
        ));
    }
    if sowing.corruption {
        warnings.push("The crash looks like memory corruption, so runs that pass may be silently corrupt too. Rebuild with `-fsanitize=address` for a surer answer.".into());
    }
    let has_failing_seed =
        sowing.seeds.iter().any(|seed| search.rule.judge(&seed.record.run) == Outcome::Failing);
    let exploration = if can_explore && has_failing_seed {
        search.explore(&suite, &sowing.seeds, EXPLORING)?
    } else {
        warnings.push(match suite.invocation.expect {
            Some(_) => "Exploring was skipped: with `--expect` a made-up input has no right answer. `--oracle` can judge any input.".into(),
            None => "Exploring was skipped: there is nothing to vary. Give the input with `--inputs`, or the arguments with `--cases`.".into(),
        });
        Exploration::default()
    };
    let (forcing, stop) = (search.started + search.budget.mul_f64(FORCING), search.stop.clone());
    let store = search.finish()?;
    if let Some(problem) = unreliability(&exploration) {
        if exploration.failures == 0 && tally.passing == 0 {
            bail!(problem);
        }
        warnings.push(problem + ".");
    }

    let own: HashSet<_> = sowing.runs.into_iter().chain(exploration.kept).collect();
    let selection = Selection { only: Some(own), ..Selection::default() };
    let options = arguments.ranking.options();
    if stop.interrupted() {
        warnings.push("Interrupted: this report rests on the runs so far, which are stored. `culprit confirm` tests it.".into());
    } else {
        let began = Instant::now();
        let snapshot = store.snapshot(&selection)?;
        let plans = plan_experiments(&snapshot, &options, Wanted::Leading(LEADING))?;
        let stop = stop.with_deadline(forcing - began.elapsed().mul_f64(1.5));
        warnings.extend(force(&snapshot, &plans, &[], &arguments.search.workers, &stop)?);
    }
    let mut report = analyze(&store.snapshot(&selection)?, &options)?;
    report.warnings.extend(warnings);
    report.neighbours = exploration.neighbours;
    arguments.ranking.print(report, &arguments.output)?;
    Ok(ExitCode::SUCCESS)
}

fn why_nothing_fails(search: &Search, suite: &Suite, tally: &Tally) -> anyhow::Result<String> {
    if tally.passing == 0 {
        return Ok("no run passed or failed: they timed out, were killed or did not finish in time; raise --timeout and --budget, or count hangs with --fail-on timeout".into());
    }
    if let [only] = &suite.cases[..] {
        let case = only.load()?;
        let mut pool = search.pool(suite, false, &search.until(0.1))?;
        let outcomes = pool.map(&[(); SECOND_CHANCES], |executor, ()| {
            Ok(search.rule.judge(&executor.execute(&case.job())?.record.run))
        })?;
        let failures = outcomes.iter().filter(|&&outcome| outcome == Outcome::Failing).count();
        if failures > 0 {
            return Ok(format!(
                "{:?} fails only sometimes (in {failures} of {} runs); remove the source of chance, or store many runs with `culprit run` and rank those",
                case.name,
                outcomes.len() + 1
            ));
        }
    }
    let subject = match &suite.cases[..] {
        [only] => format!("{:?} does not fail", only.name()),
        _ => format!("none of the {} runs fails", tally.total()),
    };
    Ok(match tally.nonzero_exits {
        0 => format!(
            "{subject}. If memory is corrupted silently, build with -fsanitize=address; if the output is wrong, say so with --expect or --oracle"
        ),
        _ => format!("{subject}. To count a non-zero exit status as a failure, add --fail-on exit"),
    })
}
