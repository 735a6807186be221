//! `culprit verify`.

mod findings;

use std::ffi::OsString;
use std::io;
use std::num::NonZeroU32;
use std::path::{self, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{bail, ensure};
use culprit_runner::{Checked, Checking, Error, Replayer, Setup, Standing, Verification};
use culprit_store::{Ending, Run, Selection, Store};

use self::findings::{Findings, is_unchanged};
use super::run::progress;
use super::run::target::WorkerOptions;
use crate::interrupt::stop_on_interrupt;
use crate::listing::{FormatOption, counted, warn};
use crate::options::{StoreOption, duration};

const FAILURES_FOUND: u8 = 3;

/// Replay the stored cases on the rebuilt program, and say whether the fix worked
#[derive(clap::Args)]
#[command(
    after_help = "It exits with 3 if any case fails, or if nothing shows that a stored failure is gone.
It stores no runs.

Examples:
  culprit verify
  culprit verify --strict --format json
  culprit verify -- ./build-fixed/prog @@"
)]
pub struct Arguments {
    #[command(flatten)]
    store: StoreOption,

    #[command(flatten)]
    format: FormatOption,

    #[command(flatten)]
    replay: Replay,

    #[command(flatten)]
    workers: WorkerOptions,
}

#[derive(clap::Args)]
pub struct Replay {
    /// Also exit with 3 if a passing case's output or status changed, or any case is unsure
    #[arg(long)]
    pub strict: bool,

    /// How often to try a case whose result is in doubt [default: up to 20, for about 10s]
    #[arg(long, value_name = "N")]
    pub tries: Option<NonZeroU32>,

    /// How many cases to list under each heading; 0 lists all
    #[arg(long, value_name = "N", default_value_t = 10)]
    pub top: usize,

    /// The folder to run the command in, in place of the stored one
    #[arg(long, value_name = "DIR")]
    pub cwd: Option<PathBuf>,

    /// End a run after this long, in place of the stored timeout
    #[arg(long, value_name = "T", value_parser = duration)]
    pub timeout: Option<Duration>,

    /// The command to run, in place of the stored one
    #[arg(last = true, value_name = "COMMAND")]
    pub command: Vec<OsString>,
}

pub struct Checkup {
    pub findings: Findings,
    finds_failures: bool,
    is_all_skipped: bool,
}

pub fn execute(
    Arguments { store, format, replay, workers }: Arguments,
) -> anyhow::Result<ExitCode> {
    let (store, setup) = (store.open()?, workers.setup(&stop_on_interrupt()?));
    let checkup = replay.check(&store, &setup, workers.jobs.map(usize::from), |cases| {
        let bar = progress::bar("Verifying", cases);
        move || bar.inc(1)
    })?;
    match format.print(&checkup.findings) {
        // A reader that has left does not change the exit status.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {}
        result => result?,
    }
    Ok(if checkup.is_verified()? { ExitCode::SUCCESS } else { FAILURES_FOUND.into() })
}

impl Checkup {
    pub fn is_verified(&self) -> anyhow::Result<bool> {
        ensure!(
            self.finds_failures || !self.is_all_skipped,
            "every case was skipped, so the fix is not verified; check the oracle, or the tests"
        );
        Ok(!self.finds_failures)
    }
}

impl Replay {
    /// `begin` is told the number of cases, and gives what to call after each.
    pub fn check<F: Fn() + Sync>(
        &self,
        store: &Store,
        setup: &Setup,
        workers: Option<usize>,
        begin: impl FnOnce(usize) -> F,
    ) -> anyhow::Result<Checkup> {
        let snapshot = store.snapshot(&Selection { every_build: true, ..Selection::default() })?;
        let runs = snapshot.runs()?;
        warn(snapshot.warnings());
        let directory = self.cwd.as_ref().map(path::absolute).transpose()?;
        let replayer = Replayer::new(&snapshot, &runs, &self.command).in_directory(directory);
        let verification = Verification::plan(&replayer, &runs, snapshot.rule())?;
        ensure!(
            verification.executions() > 0,
            "{:?} has no passing or failing run that `culprit` started, so there is nothing to \
         replay; store some with `culprit run` or `culprit diagnose`",
            store.path()
        );

        if verification.needs_sandbox() {
            warn(setup.sandbox.warning().as_slice());
        }
        let mut checking = Checking::default();
        checking.workers = workers;
        checking.timeout = self.timeout;
        checking.tries = self.tries.map(u32::from);
        let advance = begin(verification.executions());
        let checked = match verification.check(setup, &checking, advance) {
            Err(Error::Stopped) => bail!("interrupted, so the fix is not verified"),
            result => result?,
        };

        let mut warnings = left_out(&runs, &verification);
        let mut strict = self.strict;
        if runs
            .iter()
            .rev()
            .find(|run| run.replay.is_some())
            .is_some_and(|run| replayer.drops_input_mark(run))
        {
            // A program that only prints its usage would otherwise cure every case.
            strict = true;
            warnings.push("the stored command has `@@` and this one does not, so the inputs went to standard input and --strict applies; add `@@` if the program takes a file".into());
        }
        warnings.extend(cautions(&checked, &replayer, strict)?);
        warn(&warnings);
        let warnings = [snapshot.warnings(), &warnings].concat();
        let top = if self.top == 0 { usize::MAX } else { self.top };
        let is_doubtful =
            |case: &Checked| matches!(case.standing, Standing::Changed | Standing::Unsure);
        Ok(Checkup {
            findings: Findings::of(&checked, top, warnings, &replayer, store)?,
            finds_failures: checked
                .iter()
                .any(|case| case.is_broken || strict && is_doubtful(case)),
            is_all_skipped: checked.iter().all(|case| case.standing == Standing::Skipped),
        })
    }
}

/// Warnings about the stored runs that were not replayed.
fn left_out(runs: &[Run], verification: &Verification) -> Vec<String> {
    let mut warnings = Vec::new();
    let unknown = runs.iter().filter(|run| run.replay.is_none()).count();
    if unknown > 0 {
        let runs = counted(unknown, "run");
        warnings.push(format!("{runs} that `culprit` did not start cannot be replayed"));
    }
    if verification.excluded() > 0 {
        warnings.push(format!(
            "{} that timed out or got killed when stored did not count, and did not run again; \
             store such cases with --fail-on timeout,killed",
            counted(verification.excluded(), "case")
        ));
    }
    warnings
}

/// Warnings about what the replays cannot show.
fn cautions(checked: &[Checked], replayer: &Replayer, strict: bool) -> anyhow::Result<Vec<String>> {
    let mut warnings = Vec::new();
    if is_unchanged(checked) {
        let invocation = replayer.invocation(checked[0].before)?;
        warnings.push(format!(
            "the binary is unchanged: {} in {} runs the very build that was stored; \
             rebuild it with `culprit cc`",
            invocation.command[0].display(),
            invocation.directory.display()
        ));
    }
    let lacking = checked.iter().filter(|case| case.lacks_output).count();
    if lacking > 0 {
        warnings.push(format!(
            "the store is too old to hold the output of {}, so only the exit status is compared; \
             to compare output, `culprit run` them again on the program as it was",
            counted(lacking, "passing case")
        ));
    }
    let changed = checked.iter().filter(|case| case.standing == Standing::Changed).count();
    if changed > 0 && !strict {
        let cases = counted(changed, "passing case");
        warnings.push(format!("the result of {cases} changed; --strict fails on that"));
    }
    warnings.extend(uncompared(checked));
    Ok(warnings)
}

/// Only a case that passed before can tell a fix from a program that rejects every input.
fn uncompared(checked: &[Checked]) -> Option<String> {
    let fixed = || checked.iter().filter(|case| case.standing == Standing::Fixed);
    if fixed().next().is_none() || checked.iter().any(|case| !case.failed_before) {
        return None;
    }
    let status = fixed().find_map(|case| match case.after.ending {
        Ending::Exit(status @ 1..) => {
            Some(format!(" ({:?} now exits with status {status})", case.after.name))
        }
        _ => None,
    });
    Some(format!(
        "no passing case is stored, so nothing could be compared, and a program that rejects \
         every input would seem fixed{}; `culprit run` some good inputs on the program as it was",
        status.unwrap_or_default()
    ))
}
