//! `culprit export`.

mod rows;
mod table;

use std::fs::DirBuilder;
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context;
use culprit_report::printable;
use culprit_store::{Bits, SiteIndex, Snapshot};

use self::rows::{Numbering, OBSERVATIONS, PREDICATES, RUNS};
use self::table::Table;
use crate::listing::{counted, warn};
use crate::options::StoredRuns;

/// Write the runs, predicates and observations as Parquet
#[derive(clap::Args)]
#[command(after_help = "Example:\n  culprit export --to tables/")]
pub struct Arguments {
    /// The folder for runs.parquet, predicates.parquet and observations.parquet
    #[arg(long, value_name = "DIR")]
    to: PathBuf,
    #[command(flatten)]
    runs: StoredRuns,
}

pub fn execute(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let snapshot = arguments.runs.snapshot()?;
    warn(snapshot.warnings());
    let folder = printable(&arguments.to.to_string_lossy());
    let [runs, predicates, observations] = export(&snapshot, &arguments.to)
        .with_context(|| format!("cannot export to the folder {folder}"))?;
    writeln!(
        io::stdout(),
        "Wrote {}, {} and {} to {folder}.",
        counted(runs, "run"),
        counted(predicates, "predicate"),
        counted(observations, "observation"),
    )?;
    Ok(ExitCode::SUCCESS)
}

/// Returns the number of rows in each table.
fn export(snapshot: &Snapshot, folder: &Path) -> anyhow::Result<[usize; 3]> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    let mut runs = Table::create(folder, RUNS)?;
    let mut predicates = Table::create(folder, PREDICATES)?;
    let mut observations = Table::create(folder, OBSERVATIONS)?;

    let index = SiteIndex::of(snapshot.units());
    let numbering = Numbering::write(&index, &mut predicates)?;
    for part in snapshot.parts() {
        for record in part.records(&Bits::full(part.run_count()))? {
            let number = runs.rows();
            rows::write_run(number, &record.run, snapshot.rule(), &mut runs)?;
            numbering.write_observations(number, index.sightings(&record), &mut observations)?;
        }
    }
    Ok([runs.finish()?, predicates.finish()?, observations.finish()?])
}
