//! `culprit run`.

pub mod progress;
pub mod sandbox;
pub mod target;

use std::path::Path;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::bail;
use culprit_runner::{Pool, Recorder, Stop, Suite, Tally};
use culprit_store::{FailureRule, Modules, Store};

use self::target::{TargetOptions, WorkerOptions};
use crate::interrupt::stop_on_interrupt;
use crate::listing::{counted, print, warn};
use crate::options::JudgedStore;

/// The most that is spent on finding the tests that depend on others.
const TRYING_TESTS: Duration = Duration::from_secs(10);

/// Run a command once for each input, case or CTest test, and store the runs
#[derive(clap::Args)]
#[command(after_help = "Examples:
  culprit run --inputs tests/ -- ./prog @@
  culprit run --inputs tests/ --expect expected/ -- ./prog
  culprit run --inputs tests/ --good old/prog -- ./prog @@
  culprit run --cases cases.jsonl --fail-on exit -- ./prog
  culprit run --ctest build/")]
pub struct Arguments {
    #[command(flatten)]
    store: JudgedStore,
    #[command(flatten)]
    target: TargetOptions,
    #[command(flatten)]
    workers: WorkerOptions,
}

pub fn execute(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let started = Instant::now();
    let mut suite = arguments.target.suite(&arguments.store.path())?;
    let store = arguments.store.open()?;
    store.set_guessed_rule(None)?;
    let rule = store.rule()?;
    let stop = stop_on_interrupt()?;
    suite.split_tests(&arguments.workers.setup(&stop), TRYING_TESTS)?;
    let test = arguments.target.test.as_deref();
    let tally = store_runs(&store, &suite, test, &arguments.workers, rule, &stop)?;

    warn(&warnings(&tally, &suite, rule));
    print(&summary(&tally, started.elapsed(), store.path()))?;
    if stop.interrupted() {
        bail!("interrupted; the {} finished runs are stored", tally.total());
    }
    Ok(ExitCode::SUCCESS)
}

/// Runs the suite until it is done or stopped, with a progress bar.
fn store_runs(
    store: &Store,
    suite: &Suite,
    test: Option<&str>,
    workers: &WorkerOptions,
    rule: FailureRule,
    stop: &Stop,
) -> anyhow::Result<Tally> {
    let modules = Modules::new();
    let setup = workers.setup(stop);
    let count = workers.count(suite).min(suite.cases.len());
    let mut pool = Pool::with_setup(&suite.invocation, &modules, &setup, count)?;
    let writer = store.writer(&modules)?;
    let recorder = Recorder::new(&writer, &suite.invocation, rule).noting_output().about(test);
    let bar = progress::bar("Running", suite.cases.len());
    let outcome = pool.map(&suite.cases, |executor, source| {
        let case = source.load()?;
        recorder.add(&case, executor.execute(&case.job())?)?;
        if !bar.is_hidden() {
            bar.inc(1);
            bar.set_message(format!("{} failing", recorder.tally().failing));
        }
        Ok(())
    });
    drop(bar);
    warn(&recorder.warnings());
    let (failing, named) = (recorder.failing_tests(), recorder.check_test(false));
    // The runs before an error are kept too.
    let tally = recorder.finish();
    writer.finish()?;
    outcome?;
    named?;
    print(&failing.map(|tests| tests + ".\n").unwrap_or_default())?;
    super::sites::warn_if_empty(&modules);
    Ok(tally?)
}

fn warnings(tally: &Tally, suite: &Suite, rule: FailureRule) -> Vec<String> {
    let mut warnings = Vec::new();
    let (total, limit) = (tally.total(), humantime::format_duration(suite.invocation.timeout));
    if suite.cases.is_empty() {
        warnings.push("this shard has no cases, since there are fewer cases than shards".into());
    }
    if tally.timed_out > 0 {
        warnings.push(format!(
            "{} of {total} runs timed out after {limit} and are excluded; \
             raise --timeout, or count them with --fail-on timeout",
            tally.timed_out
        ));
    }
    if tally.silent > 0 {
        warnings.push(format!(
            "{} of {total} runs recorded nothing, as when no instrumented program starts",
            tally.silent
        ));
    }
    if tally.failing == 0
        && tally.nonzero_exits > 0
        && !rule.exit
        && suite.invocation.ctest.is_none()
    {
        warnings.push(format!(
            "{} of {total} runs exited with a non-zero status and count as passing; \
             if they failed, use --fail-on exit",
            tally.nonzero_exits
        ));
    }
    warnings
}

fn summary(tally: &Tally, elapsed: Duration, store: &Path) -> String {
    let Tally { passing, failing, excluded, .. } = tally;
    let next = if *failing > 0 { "rank" } else { "runs" };
    format!(
        "Stored {} in {:.1} s: {passing} passing, {failing} failing, {excluded} excluded.\n\
         Next: culprit {next}{}\n",
        counted(tally.total(), "run"),
        elapsed.as_secs_f64(),
        store_argument(store),
    )
}

/// The `--store` that a later command needs to find `store`, if any.
pub fn store_argument(store: &Path) -> String {
    let named = std::env::var_os(culprit_format::names::STORE_VARIABLE);
    let default = named.unwrap_or_else(|| culprit_format::names::DEFAULT_STORE.into());
    if Path::new(&default).canonicalize().ok() == store.canonicalize().ok() {
        return String::new();
    }
    format!(" --store {}", shlex::try_quote(&store.to_string_lossy()).unwrap_or_default())
}
