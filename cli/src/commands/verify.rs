//! `culprit verify`.

use std::ffi::OsString;
use std::fmt::Write;
use std::path::{self, Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{bail, ensure};
use culprit_report::printable;
use culprit_runner::{Change, Error, Options, Replayed, Replayer, Verification};
use culprit_store::{Ending, Judgement, Run, Selection, Store, signal_name};

use super::run::target::{WorkerOptions, duration, stop_on_interrupt};
use super::run::{print, progress};
use crate::listing::{counted, warn};
use crate::options::StoreOption;

const FAILURES_FOUND: u8 = 3;
const HEADINGS: [(Change, &str); 3] = [
    (Change::Fixed, "Fixed"),
    (Change::StillFailing, "Still failing"),
    (Change::NewlyFailing, "Newly failing"),
];

/// Replay the stored cases on the rebuilt program, and say whether the fix worked
#[derive(clap::Args)]
#[command(after_help = "It exits with 3 if any case fails, and stores no runs.

Examples:
  culprit verify
  culprit verify -- ./build-fixed/prog @@")]
pub struct Arguments {
    #[command(flatten)]
    store: StoreOption,

    /// How many cases to list under each heading; 0 lists all
    #[arg(long, value_name = "N", default_value_t = 10)]
    top: usize,

    /// The folder to run the command in, in place of the stored one
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,

    /// End a run after this long, in place of the stored timeout
    #[arg(long, value_name = "T", value_parser = duration)]
    timeout: Option<Duration>,

    /// The command to run, in place of the stored one
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<OsString>,

    #[command(flatten)]
    workers: WorkerOptions,
}

pub fn execute(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let store = arguments.store.open()?;
    let snapshot = store.snapshot(&Selection { every_build: true, ..Selection::default() })?;
    let runs = snapshot.runs()?;
    warn(snapshot.warnings());
    let directory = arguments.cwd.map(path::absolute).transpose()?;
    let replayer = Replayer::new(&snapshot, &runs, &arguments.command).in_directory(directory);
    let verification = Verification::plan(&replayer, &runs, snapshot.rule())?;
    ensure!(
        verification.executions() > 0,
        "{:?} has no passing or failing run that `culprit` started, so there is nothing to \
         replay; store some with `culprit run` or `culprit diagnose`",
        store.path()
    );
    let unknown = runs.iter().filter(|run| run.replay.is_none()).count();
    if unknown > 0 {
        warn(&[format!(
            "{} that `culprit` did not start cannot be replayed",
            counted(unknown, "run")
        )]);
    }

    let options =
        Options { keep_output: false, ..arguments.workers.options(&stop_on_interrupt()?) };
    let workers = arguments.workers.jobs.map(usize::from);
    let bar = progress::bar("Verifying", verification.executions());
    let mut replayed = match verification.run(&options, workers, arguments.timeout, || bar.inc(1)) {
        Err(Error::Stopped) => bail!("interrupted, so the fix is not verified"),
        result => result?,
    };
    drop(bar);

    replayed.sort_by_cached_key(|case| listing_order(case.before));
    let top = if arguments.top == 0 { usize::MAX } else { arguments.top };
    print(&describe(&replayed, top, &replayer, &store)?)?;
    let fails =
        |case: &Replayed| matches!(case.change, Change::StillFailing | Change::NewlyFailing);
    Ok(if replayed.iter().any(fails) { FAILURES_FOUND.into() } else { ExitCode::SUCCESS })
}

/// The user's own cases by name, then made-up ones, smallest first.
fn listing_order(run: &Run) -> (Option<u64>, String) {
    let input = run.replay.as_ref().and_then(|replay| replay.case.input.as_ref());
    let is_made_up = run.origin == culprit_store::Origin::Explored;
    (is_made_up.then(|| input.map_or(0, |input| input.length)), run.name.clone())
}

fn describe(
    replayed: &[Replayed],
    top: usize,
    replayer: &Replayer,
    store: &Store,
) -> anyhow::Result<String> {
    let with = |change| replayed.iter().filter(move |case| case.change == change);
    let mut text = String::new();
    for (change, heading) in HEADINGS {
        let count = with(change).count();
        if count == 0 {
            continue;
        }
        writeln!(text, "{heading} ({count}):")?;
        for case in with(change).take(top) {
            let (run, tense) =
                if change == Change::Fixed { (case.before, "was ") } else { (&case.after, "") };
            writeln!(text, "  {}: {tense}{}", printable(&run.name), printable(&failure(run)))?;
            for detail in details(case.before, replayer, store)? {
                writeln!(text, "    {}", printable(&detail))?;
            }
        }
        if count > top {
            writeln!(text, "  and {} more (--top 0 lists all)", count - top)?;
        }
        text.push('\n');
    }
    let counts =
        HEADINGS.map(|(change, name)| format!("{} {}", with(change).count(), name.to_lowercase()));
    write!(text, "{}, {} still passing", counts.join(", "), with(Change::StillPassing).count())?;
    match with(Change::Skipped).count() {
        0 => writeln!(text, ".")?,
        skipped => writeln!(text, ", {skipped} skipped.")?,
    }
    Ok(text)
}

fn failure(run: &Run) -> String {
    if let Some(crash) = &run.crash {
        let place =
            crash.location().map(|at| format!(" at {}:{} in {}", at.file, at.line, at.function));
        return format!("{}{}", crash.kind, place.unwrap_or_default());
    }
    match run.ending {
        Ending::Timeout => "timed out".into(),
        Ending::Signal(signal) | Ending::Killed(signal) => signal_name(signal),
        Ending::Sanitizer => "a sanitizer's report".into(),
        _ if run.judgement == Some(Judgement::Rejected) => "a wrong result".into(),
        Ending::Exit(status) => format!("exit status {status}"),
        Ending::Marked { .. } => "marked as failed".into(),
        Ending::Unfinished => "unfinished".into(),
    }
}

/// What it takes to run the case by hand, where its name does not say.
fn details(run: &Run, replayer: &Replayer, store: &Store) -> anyhow::Result<Vec<String>> {
    let named = replayer.case(run)?;
    let quote = |word: &OsString| {
        shlex::try_quote(&word.to_string_lossy()).unwrap_or_default().into_owned()
    };
    let mut details = Vec::new();
    let own = named.case.input.as_ref().and_then(|input| input.path.as_deref());
    match (&named.input, own.filter(|_| named.on_disk)) {
        (_, Some(path)) if path.ends_with(&run.name) => {}
        (_, Some(path)) => details.push(format!("input: {}", quote(&path.into()))),
        (Some(bytes), None) => {
            let name = own.and_then(Path::file_name).unwrap_or("input".as_ref());
            let saved = store.save_input(&name.to_string_lossy(), bytes)?;
            details.push(format!("input: {}", quote(&saved.into())));
        }
        (None, None) => {}
    }
    if !named.case.args.is_empty() {
        details.push(format!(
            "args: {}",
            named.case.args.iter().map(quote).collect::<Vec<_>>().join(" ")
        ));
    }
    let variables = named.case.env.iter();
    details
        .extend(variables.map(|(name, value)| format!("env: {}={}", name.display(), quote(value))));
    Ok(details)
}
