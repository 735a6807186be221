//! `culprit explore`.

use std::fmt::Write;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::bail;
use culprit_runner::explore::{
    Exploration, Keeper, Progress, Seed, Settings, Sowing, explore, sow,
};
use culprit_runner::{CaseSource, Options, Pool, Recorder, Replayer, Stop, Suite, Tally};
use culprit_store::{FailureRule, Modules, Origin, Selection, Store, Writer};

use super::run::target::{TargetOptions, WorkerOptions, duration, stop_on_interrupt};
use super::run::{print, progress, store_argument};
use crate::listing::warn;
use crate::options::{FailOnOption, StoreOption};

/// Make and store passing and failing neighbours of the inputs
///
/// With no --inputs or --cases it starts from the stored ones. Made-up inputs run in a scratch
/// folder under limits, but that is not a sandbox.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  culprit explore --inputs crash.bin -- ./prog @@
  culprit explore --inputs crash.bin --seed 7 --runs 20000 -- ./prog @@")]
pub struct Arguments {
    #[command(flatten)]
    search: SearchOptions,
}

#[derive(clap::Args)]
pub struct SearchOptions {
    /// How long to take at most [default: 60s, or no limit with --runs]
    #[arg(long, value_name = "T", value_parser = duration)]
    budget: Option<Duration>,

    /// Fixes the random choices; with --runs, the result too
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,

    /// How many made-up cases to run at most
    #[arg(long, value_name = "N")]
    runs: Option<u64>,

    #[command(flatten)]
    store: StoreOption,
    #[command(flatten)]
    fail_on: FailOnOption,
    #[command(flatten)]
    pub target: TargetOptions,
    #[command(flatten)]
    pub workers: WorkerOptions,
}

/// One command's work on a store: first the user's cases, then their neighbours.
pub struct Search<'a> {
    options: &'a SearchOptions,
    pub store: Store,
    pub rule: FailureRule,
    pub stop: Stop,
    pub started: Instant,
    pub budget: Duration,
    modules: Modules,
    writer: Writer,
}

impl<'a> Search<'a> {
    pub fn begin(options: &'a SearchOptions) -> anyhow::Result<Self> {
        const DEFAULT_BUDGET: Duration = Duration::from_secs(60);
        const UNLIMITED: Duration = Duration::from_secs(365 * 24 * 3600);
        let started = Instant::now();
        let store = options.store.open()?;
        if let Some(rule) = options.fail_on.rule() {
            store.set_rule(rule)?;
        }
        let budget = options.budget.unwrap_or(if options.runs.is_some() {
            UNLIMITED
        } else {
            DEFAULT_BUDGET
        });
        let modules = Modules::new();
        let (rule, writer) = (store.rule()?, store.writer(&modules)?);
        Ok(Self {
            options,
            store,
            rule,
            stop: stop_on_interrupt()?,
            started,
            budget,
            modules,
            writer,
        })
    }

    /// A stop at a share of the budget.
    pub fn until(&self, share: f64) -> Stop {
        self.stop.with_deadline(self.started + self.budget.mul_f64(share))
    }

    pub fn pool(&self, suite: &Suite, scratch: bool, stop: &Stop) -> anyhow::Result<Pool> {
        let workers = &self.options.workers;
        let options = Options { scratch, keep_output: false, ..workers.options(stop) };
        Ok(Pool::new(&suite.invocation, &self.modules, &options, workers.count(suite))?)
    }

    /// Runs and stores the user's cases.
    pub fn run(&self, suite: &Suite, stop: &Stop) -> anyhow::Result<(Sowing, Tally)> {
        let recorder = Recorder::new(&self.writer, &suite.invocation, self.rule);
        let bar = progress::bar("Running", suite.cases.len());
        let sowing = sow(
            &suite.cases,
            &mut self.pool(suite, false, stop)?,
            Some(&recorder),
            self.rule,
            || bar.inc(1),
        )?;
        Ok((sowing, recorder.finish()?))
    }

    /// Explores until a share of the budget is gone.
    pub fn explore(
        &self,
        suite: &Suite,
        seeds: &[Seed],
        share: f64,
    ) -> anyhow::Result<Exploration> {
        let budget = self.budget.mul_f64(share).saturating_sub(self.started.elapsed());
        let SearchOptions { seed, runs, .. } = *self.options;
        let settings = Settings { seed, runs, budget, rule: self.rule, stop: self.stop.clone() };
        self.writer.add_invocation(&suite.invocation)?;
        let began = Instant::now();
        let bar = progress::bar("Exploring", runs.unwrap_or(budget.as_secs()) as usize);
        let mut show = |progress: &Progress| {
            let Progress { shrinking, executed, failing, passing } = *progress;
            bar.set_prefix(if shrinking { "Shrinking" } else { "Exploring" });
            bar.set_position(if runs.is_some() { executed } else { began.elapsed().as_secs() });
            bar.set_message(format!("kept {failing} failing, {passing} passing of {executed}"));
        };
        let keeper = Keeper::new(&self.store, &self.writer, &self.modules);
        Ok(explore(seeds, &mut self.pool(suite, true, &self.stop)?, keeper, &settings, &mut show)?)
    }

    /// Makes the runs visible to readers.
    pub fn finish(self) -> anyhow::Result<Store> {
        self.writer.finish()?;
        Ok(self.store)
    }
}

pub fn execute(Arguments { search: options }: Arguments) -> anyhow::Result<ExitCode> {
    let target = &options.target;
    if target.expect.is_some() {
        bail!(
            "a made-up input has no expected output; judge it with --oracle, or store the inputs with `culprit run`"
        );
    }
    let search = Search::begin(&options)?;
    let (suite, sowing) = if target.inputs.is_empty() && target.cases.is_none() {
        let suite = stored_suite(&search.store, target)?;
        let sowing = sow(
            &suite.cases,
            &mut search.pool(&suite, false, &search.until(0.5))?,
            None,
            search.rule,
            || {},
        )?;
        (suite, sowing)
    } else {
        let suite = target.suite(search.store.path())?;
        let (sowing, _) = search.run(&suite, &search.until(0.5))?;
        (suite, sowing)
    };
    if sowing.seeds.is_empty() {
        bail!(
            "there is nothing to vary; give --inputs or --cases that pass or fail within the timeout"
        );
    }
    let exploration = search.explore(&suite, &sowing.seeds, 0.97)?;
    let elapsed = search.started.elapsed();
    let store = search.finish()?;
    if let Some(problem) = unreliability(&exploration) {
        if exploration.failures == 0 {
            bail!(problem);
        }
        warn(&[problem]);
    }
    print(&summary(&exploration, elapsed, &store))?;
    Ok(ExitCode::SUCCESS)
}

/// The user's stored cases, to be run with the command given now.
fn stored_suite(store: &Store, target: &TargetOptions) -> anyhow::Result<Suite> {
    let snapshot = store.snapshot(&Selection::default())?;
    let mut runs = snapshot.runs()?;
    runs.retain(|run| run.origin == Origin::Suite && run.replay.is_some());
    runs.sort_by_key(|run| snapshot.rule().judge(run) != culprit_store::Outcome::Failing);
    let Some(first) = runs.first() else {
        bail!(
            "there is nothing to start from; give --inputs or --cases, or store runs with `culprit run`"
        );
    };
    let replayer = Replayer::new(&snapshot, &runs, &target.command);
    let invocation = replayer.invocation(first)?;
    if invocation.expect.is_some() {
        bail!(
            "the stored runs are judged by --expect, and a made-up input has no expected output; use --inputs with --oracle"
        );
    }
    let alike =
        runs.iter().filter(|run| replayer.invocation(run).is_ok_and(|own| own == invocation));
    let cases = alike
        .take(MOST_STORED_CASES)
        .map(|run| replayer.case(run).map(CaseSource::Listed))
        .collect::<Result<_, _>>()?;
    Ok(Suite { invocation, cases, independent: true })
}

/// How many stored cases are rerun to start from, the failing ones first.
const MOST_STORED_CASES: usize = 2000;

/// What to say about cases that do not fail the same way each time.
pub fn unreliability(exploration: &Exploration) -> Option<String> {
    let (name, repeats, tries) = exploration.unreliable.first()?;
    Some(if *repeats == 0 {
        format!(
            "{name:?} failed once, but not in that way in {tries} more runs in a scratch folder, so it cannot be explored. It fails only sometimes, or depends on where it runs; store many runs with `culprit run` and rank those"
        )
    } else {
        format!(
            "{name:?} fails only sometimes (in the same way in {repeats} of {tries} more runs), so it cannot be explored. Remove the source of chance, or store many runs with `culprit run` and rank those"
        )
    })
}

fn summary(exploration: &Exploration, elapsed: Duration, store: &Store) -> String {
    let Progress { executed, failing, passing, .. } = exploration.progress;
    let ending = if exploration.stable { ", until nothing changed" } else { "" };
    let mut text = format!(
        "Tried {executed} cases in {:.1} s{ending}. Stored {failing} failing and {passing} passing.\n",
        elapsed.as_secs_f64()
    );
    if let Some(neighbours) = &exploration.neighbours {
        let _ = writeln!(text, "Smallest failing input: {:?}", neighbours.smallest_failing);
        if let Some(path) = &neighbours.nearest_passing {
            let _ = writeln!(text, "Nearest passing input: {path:?}");
        }
    }
    match exploration.failures {
        0 => text + "No case failed. Start from an input that does, or raise --budget.\n",
        _ => text + &format!("Next: culprit confirm{}\n", store_argument(store.path())),
    }
}
