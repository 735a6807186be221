//! `culprit diagnose`: run, explore, rank and confirm, within one budget.

use std::process::ExitCode;

use culprit_runner::investigation::Investigation;

use super::explore::SearchOptions;
use super::rank::RankingOptions;
use super::run::progress;
use crate::output::Output;

/// From a failing input to the line to fix: run, explore, rank and confirm in one go
///
/// Made-up inputs and forced runs stay in a sandbox, which throws their writes away.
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

pub fn execute(Arguments { search, ranking, output }: Arguments) -> anyhow::Result<ExitCode> {
    let (store, observer) = (search.store.open()?, progress::observer());
    let investigation = Investigation::new(&store, search.settings()?, &observer);
    let findings = investigation.diagnose(&search.target.target(), &ranking.request())?;
    ranking.print(findings, &output)?;
    Ok(ExitCode::SUCCESS)
}
