//! `culprit confirm`.

use std::ffi::OsString;
use std::process::ExitCode;
use std::time::Duration;

use culprit_analyzer::find;
use culprit_format::sites::PredicateId;
use culprit_runner::investigation::{Impasse, Investigation};

use super::rank::RankingOptions;
use super::run::progress;
use super::run::target::WorkerOptions;
use crate::options::{StoredRuns, duration};
use crate::output::Output;

/// Force predicates false on failing inputs, to tell causes from bystanders
#[derive(clap::Args)]
#[command(after_help = "Examples:
  culprit confirm
  culprit confirm 47d0c2e9a1f6b835
  culprit confirm -- ./moved/prog @@")]
pub struct Arguments {
    /// The predicates to force, as `rank --format json` and `sites` give them [default: the leading ones]
    #[arg(value_name = "PREDICATE_ID", value_parser = predicate_id)]
    predicates: Vec<PredicateId>,

    /// The command, if not the stored one
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<OsString>,

    /// Stop forcing after this long
    #[arg(long, value_name = "T", default_value = "60s", value_parser = duration)]
    budget: Duration,

    #[command(flatten)]
    runs: StoredRuns,
    #[command(flatten)]
    workers: WorkerOptions,
    #[command(flatten)]
    ranking: RankingOptions,
    #[command(flatten)]
    output: Output,
}

pub fn execute(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let Arguments { predicates, command, budget, runs, workers, ranking, output } = arguments;
    let (store, observer) = (runs.store()?, progress::observer());
    let investigation = Investigation::new(&store, workers.settings(Some(budget))?, &observer);
    let request = ranking.request()?;
    let findings = match investigation.confirm(&runs.selection(), &predicates, &command, &request) {
        Err(Impasse::NothingToForce) if output.exit_code => find(&runs.snapshot()?, &request)?,
        findings => findings?,
    };
    ranking.print(findings, &output, !predicates.is_empty())
}

fn predicate_id(text: &str) -> Result<PredicateId, &'static str> {
    text.parse()
        .ok()
        .filter(|_| text.len() == 16)
        .ok_or("an id is 16 hexadecimal digits; put a command after `--`")
}
