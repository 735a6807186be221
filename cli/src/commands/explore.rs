//! `culprit explore`.

use std::fmt::Write;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use culprit_runner::explore::{Exploration, Progress};
use culprit_runner::investigation::{Investigation, Settings};
use culprit_store::Store;

use super::run::target::{TargetOptions, WorkerOptions};
use super::run::{progress, store_argument};
use crate::listing::print;
use crate::options::{JudgedStore, duration};

/// Make and store passing and failing neighbours of the inputs
///
/// With no --inputs or --cases it starts from the stored ones. Made-up inputs stay in a sandbox,
/// which throws their writes away.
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
    pub store: JudgedStore,
    #[command(flatten)]
    pub target: TargetOptions,
    #[command(flatten)]
    workers: WorkerOptions,
}

impl SearchOptions {
    pub fn settings(&self) -> anyhow::Result<Settings> {
        let mut settings = self.workers.settings(self.budget)?;
        (settings.seed, settings.runs) = (self.seed, self.runs);
        settings.setup.test.clone_from(&self.target.test);
        Ok(settings)
    }
}

pub fn execute(Arguments { search }: Arguments) -> anyhow::Result<ExitCode> {
    let started = Instant::now();
    let (store, observer) = (search.store.open()?, progress::observer());
    let investigation = Investigation::new(&store, search.settings()?, &observer);
    let exploration = investigation.explore(&search.target.target())?;
    print(&summary(&exploration, started.elapsed(), &store))?;
    Ok(ExitCode::SUCCESS)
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
