//! The stages that test a ranking, by trace and by experiment.

use std::ffi::OsString;
use std::thread;
use std::time::Instant;

use culprit_analyzer::report::Findings;
use culprit_analyzer::{Plan, Request, Study, Wanted};
use culprit_format::sites::PredicateId;
use culprit_store::{Selection, Snapshot};

use super::context::Context;
use super::denied;
use super::event::{Stage, Underway};
use super::impasse::Impasse;
use super::tracing;
use crate::{Stop, confirm};

/// How many of each bug's predicates are forced, and lines repaired, when none is named.
const LEADING: Wanted = Wanted::Leading(150);
/// The share of the budget by which forcing must be over, less the time of the last ranking.
const FORCING: f64 = 0.96;
/// The share of the time left for both that tracing may take.
const TRACING: f64 = 0.7;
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
    let mut request = request.clone();
    request.options.include = named.into();
    let wanted = if named.is_empty() { LEADING } else { Wanted::Named(named) };
    test(context, &snapshot, &Study::new(&snapshot, &request)?, (wanted, None), command)
}

/// Traces the study's bugs, and forces what is `wanted`, in what is left of the budget. Experiments
/// after the most telling ones end when the `patient` share of it is gone, if there is one.
pub(super) fn test(
    context: &Context,
    snapshot: &Snapshot,
    study: &Study,
    (wanted, patient): (Wanted, Option<f64>),
    command: &[OsString],
) -> Result<Findings, Impasse> {
    let end = context.started + context.share_of_budget(FORCING);
    let left = end.saturating_duration_since(Instant::now());
    let stop = context.stop().with_deadline(Instant::now() + left.mul_f64(TRACING));
    let traces = tracing::trace(context, snapshot, study, command, stop)?;

    let began = Instant::now();
    let plans = study.plan_experiments(wanted)?;
    if plans.is_empty() {
        return Err(Impasse::NothingToForce);
    }
    let is_planned = |id: &&PredicateId| {
        plans.iter().flat_map(|plan| &plan.experiments).any(|it| it.predicate == **id)
    };
    if let Wanted::Named(named) = wanted
        && let Some(&id) = named.iter().find(|id| !is_planned(id))
    {
        return Err(Impasse::UnknownPredicate(id));
    }
    // The last ranking takes about as long as this one, and is made twice.
    let patient_end = patient.map_or(end, |it| context.started + context.share_of_budget(it));
    let ends = [end, end.min(patient_end)];
    let stops = ends.map(|end| context.stop().with_deadline(end - began.elapsed().mul_f64(2.5)));
    let warnings = force(context, snapshot, plans, command, stops, patient.is_none())?;

    let untraced = traces.lead_to_best(context, &study.findings()?)?;
    let mut findings = study.findings()?;
    findings.report.warnings.extend(untraced.into_iter().chain(warnings));
    Ok(findings)
}

/// Carries out the plans' most telling experiments and then the rest, each until its stop, and stores
/// the verdicts. Returns warnings for the report.
fn force(
    context: &Context,
    snapshot: &Snapshot,
    mut telling: Vec<Plan>,
    command: &[OsString],
    stops: [Stop; 2],
    are_all_due: bool,
) -> Result<Vec<String>, Impasse> {
    let workers = context.settings.workers.or_else(|| thread::available_parallelism().ok());
    let setup = context.setup(true, stops[0].clone());
    let options = setup.options.clone();
    let settings = confirm::Settings { command, workers: workers.map_or(1, usize::from), options };
    let count = |plans: &[Plan]| plans.iter().map(|plan| plan.experiments.len()).sum::<usize>();
    let total = count(&telling);
    let rest: Vec<_> = telling.iter_mut().map(Plan::split_off_less_telling).collect();
    let due = if are_all_due { total } else { count(&telling) };

    let stage = Underway::begin(context.observer, Stage::Forcing, total as u64);
    let mut session = confirm::Session::open(&setup, snapshot, &settings)?;
    let (mut warnings, mut done) = (Vec::new(), 0);
    for (nth, (plans, stop)) in [telling, rest].iter().zip(&stops).enumerate() {
        if nth > 0 && (stop.is_set() || count(plans) == 0) {
            break;
        }
        let round = session.run(plans, stop, || stage.step())?;
        if round.confirmation.rebuilt {
            return Err(Impasse::Rebuilt);
        }
        round.save(context.store)?;
        done += round.confirmation.finished;
        if let Some((invocation, case)) = round.astray.filter(|_| nth == 0) {
            warnings.extend(denied::explain(context, &invocation, &case)?.map(|it| it + "."));
        }
    }
    if done < due.min(ENOUGH) {
        warnings.push(format!(
            "Forcing stopped after {done} of {total} experiments. `culprit confirm --budget T` \
             gives it more time."
        ));
    }
    Ok(warnings)
}
