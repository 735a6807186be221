//! `culprit runs`.

mod detail;
mod summary;

use std::io::{self, Write};
use std::process::ExitCode;

use culprit_store::{Notes, Selection, Snapshot};
use serde::Serialize;

use self::summary::Summary;
use crate::listing::{FormatOption, JSON_VERSION, Listing, counted, warn};
use crate::options::StoredRuns;

/// List the stored runs, or show what held in one
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  culprit runs | grep failing\n  culprit runs 9f2c41d0")]
pub struct Arguments {
    /// The start of a run's id, or its whole name
    id: Option<String>,
    #[command(flatten)]
    runs: StoredRuns,
    #[command(flatten)]
    format: FormatOption,
}

#[derive(Serialize)]
struct Runs<'a> {
    version: u32,
    runs: Vec<Summary<'a>>,
}

pub fn execute(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let selection = Selection { every_build: true, ..arguments.runs.selection() };
    let snapshot = arguments.runs.store()?.snapshot(&selection)?;
    warn(snapshot.warnings());
    let notes = snapshot.notes()?;
    warn(notes.warnings());
    match &arguments.id {
        Some(wanted) => detail::show(&snapshot, &notes, wanted, &arguments.format)?,
        None => list(&snapshot, &notes, &arguments.format)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn list(snapshot: &Snapshot, notes: &Notes, format: &FormatOption) -> anyhow::Result<()> {
    let mut runs = snapshot.runs()?;
    if runs.is_empty() {
        let store = snapshot.store().path().display();
        warn(&[format!("{store} has no runs. Run an instrumented program, or use `culprit run`.")]);
    }
    runs.sort_by(|a, b| (&a.name, a.started, a.id).cmp(&(&b.name, b.started, b.id)));
    let runs = runs.iter().map(|run| Summary::of(run, snapshot.rule(), notes)).collect();
    Ok(format.print(&Runs { version: JSON_VERSION, runs })?)
}

impl Listing for Runs<'_> {
    fn write_text(&self, out: &mut impl Write) -> io::Result<()> {
        self.runs.iter().try_for_each(|run| run.write_line(out))?;
        let count = |outcome| self.runs.iter().filter(|run| run.outcome == outcome).count();
        let [passing, failing, excluded] = ["passing", "failing", "excluded"].map(count);
        let total = counted(self.runs.len(), "run");
        writeln!(out, "{total}: {passing} passing, {failing} failing, {excluded} excluded")
    }
}
