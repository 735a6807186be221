//! The stage that tests a ranking by experiment.

use std::ffi::OsString;
use std::thread;

use culprit_analyzer::report::Findings;
use culprit_analyzer::{Plan, Request, Wanted, find, plan_experiments};
use culprit_format::sites::PredicateId;
use culprit_store::{Selection, Snapshot};

use super::context::Context;
use super::denied;
use super::event::{Stage, Underway};
use super::impasse::Impasse;
use crate::{Setup, Stop, confirm};

/// How many of each bug's predicates are forced, and lines repaired, when none is named.
pub(super) const LEADING: Wanted = Wanted::Leading(150);
/// A stop before this many experiments may have left the cause untried.
const ENOUGH: usize = 100;

pub(super) fn confirm(
    context: &Context,
    selection: &Selection,
    named: &[PredicateId],
    command: &[OsString],
    request: &Request,
) -> Result<Findings, Impasse> {
    let snapshot = context.store.snapshot(selection)?;
    let wanted = if named.is_empty() { LEADING } else { Wanted::Named(named) };
    let plans = plan_experiments(&snapshot, &request.options, wanted)?;
    if plans.is_empty() {
        return Err(Impasse::NothingToForce);
    }
    let is_planned = |id: &&PredicateId| {
        plans.iter().flat_map(|plan| &plan.experiments).any(|it| it.predicate == **id)
    };
    if let Some(&id) = named.iter().find(|id| !is_planned(id)) {
        return Err(Impasse::UnknownPredicate(id));
    }

    let warnings = force(context, &snapshot, &plans, command, context.until(1.0))?;
    let mut request = request.clone();
    request.options.include = named.into();
    let mut findings = find(&context.store.snapshot(selection)?, &request)?;
    findings.report.warnings.extend(warnings);
    Ok(findings)
}

/// Carries out the plans and stores the verdicts. Returns warnings for the report.
pub(super) fn force(
    context: &Context,
    snapshot: &Snapshot,
    plans: &[Plan],
    command: &[OsString],
    stop: Stop,
) -> Result<Vec<String>, Impasse> {
    let workers = context.settings.workers.or_else(|| thread::available_parallelism().ok());
    let Setup { options, sandbox, .. } = context.setup(true, stop);
    let settings = confirm::Settings { command, workers: workers.map_or(1, usize::from), options };
    let total: usize = plans.iter().map(|plan| plan.experiments.len()).sum();
    let stage = Underway::begin(context.observer, Stage::Forcing, total as u64);
    let (confirmation, astray) =
        confirm::confirm_within(&sandbox, snapshot, plans, &settings, || stage.step())?;
    if confirmation.rebuilt {
        return Err(Impasse::Rebuilt);
    }
    context.store.add_verdicts(&confirmation.verdicts)?;
    let done = confirmation.finished;
    let mut warnings = Vec::new();
    if let Some((invocation, case)) = astray {
        warnings.extend(denied::explain(context, &invocation, &case)?.map(|denied| denied + "."));
    }
    if done < total.min(ENOUGH) {
        warnings.push(format!(
            "Forcing stopped after {done} of {total} experiments. `culprit confirm --budget T` \
             gives it more time."
        ));
    }
    Ok(warnings)
}
