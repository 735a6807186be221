//! `culprit merge`.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use culprit_report::printable;
use culprit_store::Store;

use crate::listing::{counted, warn};
use crate::options::{FailOnOption, StoreOption};

/// Add other stores' runs to this one, each run once, and pack it
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  culprit merge shard-*/culprit.out\n  culprit merge      only packs"
)]
pub struct Arguments {
    /// The stores to add, which are not changed
    #[arg(value_name = "STORE")]
    others: Vec<PathBuf>,
    #[command(flatten)]
    store: StoreOption,
    #[command(flatten)]
    fail_on: FailOnOption,
}

pub fn execute(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let others = arguments.others.iter().map(Store::open).collect::<Result<Vec<_>, _>>()?;
    let store = arguments.store.open()?;
    if let Some(rule) = arguments.fail_on.rule() {
        store.set_rule(rule)?;
    }
    let merged = store.merge(&others)?;
    warn(&merged.warnings);

    let mut out = io::stdout().lock();
    let path = printable(&store.path().to_string_lossy());
    writeln!(out, "Packed {} in {path}, {} new.", counted(merged.runs, "run"), merged.added)?;
    if merged.in_use > 0 {
        writeln!(out, "Left {} that a process is still writing.", counted(merged.in_use, "file"))?;
    }
    Ok(ExitCode::SUCCESS)
}
