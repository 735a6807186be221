//! `culprit diagnose`: run, explore, rank and confirm, within one budget.

use std::io::{self, IsTerminal};
use std::process::ExitCode;
use std::time::SystemTime;

use culprit_analyzer::find;
use culprit_runner::investigation::{Impasse, Investigation};
use culprit_store::{Selection, Snapshot, Store};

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
    let mut settings = search.settings()?;
    settings.first_look = io::stderr().is_terminal();
    let investigation = Investigation::new(&store, settings, &observer);
    let (began, request) = (SystemTime::now(), ranking.request()?);
    let findings = match investigation.diagnose(&search.target.target(), &request) {
        Err(
            Impasse::NothingFails { .. }
            | Impasse::NothingReported { .. }
            | Impasse::OnlyExitsNonzero { .. },
        ) if output.exit_code => find(&runs_since(began, &store)?, &request)?,
        findings => findings?,
    };
    ranking.print(findings, &output, false)
}

/// A diagnosis is of its own runs only.
fn runs_since(began: SystemTime, store: &Store) -> anyhow::Result<Snapshot> {
    let began = began.duration_since(SystemTime::UNIX_EPOCH)?.as_nanos() as u64;
    let runs = store.snapshot(&Selection::default())?.runs()?;
    let own = runs.into_iter().filter(|run| run.started >= began).map(|run| run.id);
    Ok(store.snapshot(&Selection { only: Some(own.collect()), ..Selection::default() })?)
}
