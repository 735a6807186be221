//! `culprit confirm`.

use std::ffi::OsString;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::bail;
use culprit_analyzer::{Plan, Wanted, analyze, plan_experiments};
use culprit_format::sites::PredicateId;
use culprit_runner::Stop;
use culprit_runner::confirm::{Settings, confirm};
use culprit_store::{Selection, Snapshot};

use super::rank::RankingOptions;
use super::run::progress;
use super::run::target::{WorkerOptions, duration, stop_on_interrupt};
use crate::options::{FailOnOption, SelectionOptions, StoreOption};
use crate::output::Output;

/// How many of each bug's predicates are forced, and lines repaired, when none is named.
pub const LEADING: usize = 150;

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
    store: StoreOption,
    #[command(flatten)]
    fail_on: FailOnOption,
    #[command(flatten)]
    selection: SelectionOptions,
    #[command(flatten)]
    workers: WorkerOptions,
    #[command(flatten)]
    ranking: RankingOptions,
    #[command(flatten)]
    output: Output,
}

pub fn execute(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let stop = stop_on_interrupt()?.with_deadline(Instant::now() + arguments.budget);
    let store = arguments.store.open()?;
    let selection = Selection { rule: arguments.fail_on.rule(), ..arguments.selection.selection() };
    let snapshot = store.snapshot(&selection)?;
    let mut options = arguments.ranking.options();
    let named = &arguments.predicates;
    let wanted = if named.is_empty() { Wanted::Leading(LEADING) } else { Wanted::Named(named) };
    let plans = plan_experiments(&snapshot, &options, wanted)?;
    if plans.is_empty() {
        bail!("there are no failing runs to force anything on; store some with `culprit run`");
    }
    let planned = |id: &&PredicateId| {
        plans.iter().flat_map(|plan| &plan.experiments).any(|it| it.predicate == **id)
    };
    if let Some(id) = named.iter().find(|id| !planned(id)) {
        bail!(
            "predicate {id} held in no failing run, or does not exist; take ids from `culprit rank --format json`"
        );
    }

    let warning = force(&snapshot, &plans, &arguments.command, &arguments.workers, &stop)?;
    options.include.clone_from(named);
    let mut report = analyze(&store.snapshot(&selection)?, &options)?;
    report.warnings.extend(warning);
    arguments.ranking.print(report, &arguments.output)?;
    Ok(ExitCode::SUCCESS)
}

/// Carries out the plans and stores the verdicts. Returns a warning if few were reached.
pub fn force(
    snapshot: &Snapshot,
    plans: &[Plan],
    command: &[OsString],
    workers: &WorkerOptions,
    stop: &Stop,
) -> anyhow::Result<Option<String>> {
    /// A stop before this many experiments may have left the cause untried.
    const ENOUGH: usize = 100;
    let settings = Settings {
        command,
        workers: workers
            .jobs
            .or_else(|| std::thread::available_parallelism().ok())
            .map_or(1, usize::from),
        options: workers.options(stop),
    };
    let total = plans.iter().map(|plan| plan.experiments.len()).sum();
    let bar = progress::bar("Forcing", total);
    let confirmation = confirm(snapshot, plans, &settings, || bar.inc(1))?;
    if confirmation.rebuilt {
        bail!(
            "the program has changed since these runs were stored; store new runs with `culprit run`, or check a fix with `culprit verify`"
        );
    }
    snapshot.store().add_verdicts(&confirmation.verdicts)?;
    let done = confirmation.finished;
    Ok((done < total.min(ENOUGH)).then(|| {
        format!("Forcing stopped after {done} of {total} experiments. `culprit confirm --budget T` gives it more time.")
    }))
}

fn predicate_id(text: &str) -> Result<PredicateId, &'static str> {
    text.parse()
        .ok()
        .filter(|_| text.len() == 16)
        .ok_or("an id is 16 hexadecimal digits; put a command after `--`")
}
