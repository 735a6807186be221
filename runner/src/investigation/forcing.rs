//! The stages that test a ranking, by trace and by experiment.

use std::ffi::OsString;
use std::thread;
use std::time::{Duration, Instant};

use culprit_analyzer::report::Findings;
use culprit_analyzer::{Agenda, Plan, Request, Study, Wanted};
use culprit_format::sites::PredicateId;
use culprit_store::{Selection, Snapshot};

use super::context::Context;
use super::denied;
use super::editing::{Deadlines, edit};
use super::event::{Stage, Underway};
use super::impasse::Impasse;
use super::tracing;
use crate::Stop;
use crate::confirm::{self, Round, Session};

/// How many of each bug's predicates are forced, and lines repaired, when none is named.
const LEADING: Wanted = Wanted::Leading(150);
/// The share of the budget by which forcing must be over, less the time of the last ranking.
const FORCING: f64 = 0.96;
/// The share of the time left for both that tracing may take.
const TRACING: f64 = 0.7;
/// The share of the time left after the most telling experiments that edits may take.
const EDITING: f64 = 0.7;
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
    let agendas = study.agendas(wanted)?;
    if agendas.is_empty() {
        return Err(Impasse::NothingToForce);
    }
    let is_planned = |id: &&PredicateId| {
        agendas.iter().flat_map(|it| &it.plan.experiments).any(|it| it.predicate == **id)
    };
    if let Wanted::Named(named) = wanted
        && let Some(&id) = named.iter().find(|id| !is_planned(id))
    {
        return Err(Impasse::UnknownPredicate(id));
    }
    // The last ranking takes about as long as this one, and is made twice.
    let reserve = began.elapsed().mul_f64(2.5);
    let patient_end = patient.map(|it| context.started + context.share_of_budget(it) - reserve);
    let warnings = experiment(context, snapshot, &agendas, command, (end - reserve, patient_end))?;

    let untraced = traces.lead_to_best(context, &study.findings()?)?;
    let mut findings = study.findings()?;
    findings.report.warnings.extend(untraced.into_iter().chain(warnings));
    Ok(findings)
}

/// Forces what is most telling, tries the edits and forces the rest, and stores what they show. All
/// is over at the `end`, and what is less telling at the `patient` one. Returns warnings for the
/// report.
fn experiment(
    context: &Context,
    snapshot: &Snapshot,
    agendas: &[Agenda],
    command: &[OsString],
    (end, patient): (Instant, Option<Instant>),
) -> Result<Vec<String>, Impasse> {
    let until = |end: Instant| context.stop().with_deadline(end);
    let workers = context.settings.workers.or_else(|| thread::available_parallelism().ok());
    let setup = context.setup(true, until(end));
    let options = setup.options.clone();
    let settings = confirm::Settings { command, workers: workers.map_or(1, usize::from), options };
    let mut telling: Vec<_> = agendas.iter().map(|agenda| agenda.plan.clone()).collect();
    let total = count(&telling);
    let rest: Vec<_> = telling.iter_mut().map(Plan::split_off_less_telling).collect();
    let due = if patient.is_none() { total } else { count(&telling) };

    let mut session = Session::open(&setup, snapshot, &settings)?;
    let patience = |more: Duration| until(patient.map_or(end, |it| end.min(it + more)));
    let (mut warnings, mut done, mut began) = (Vec::new(), 0, Instant::now());
    let unedited = edit(context, &mut session, (agendas, &until(end)), |session| {
        let round = force(context, session, &telling, &until(end))?;
        if let Some((invocation, case)) = round.astray {
            warnings.extend(denied::explain(context, &invocation, &case)?.map(|it| it + "."));
        }
        (done, began) = (round.confirmation.finished, Instant::now());
        let stop = until(began + end.saturating_duration_since(began).mul_f64(EDITING));
        Ok(Deadlines { stop, patience: patience(Duration::ZERO) })
    })?;
    warnings.extend(unedited);

    // Where every line is worth an edit, the rest is worth its own time too.
    let is_thorough = agendas.iter().flat_map(|it| &it.edit_sites).all(|site| site.is_telling);
    let stop = patience(if is_thorough { began.elapsed() } else { Duration::ZERO });
    if !stop.is_set() && count(&rest) > 0 {
        done += force(context, &mut session, &rest, &stop)?.confirmation.finished;
    }
    if stop.interrupted() {
        warnings.push(
            "Interrupted: some experiments and edits were not tried. `culprit confirm` tries them."
                .into(),
        );
    } else if done < due.min(ENOUGH) {
        warnings.push(format!(
            "Forcing stopped after {done} of {total} experiments. `culprit confirm --budget T` \
             gives it more time."
        ));
    }
    Ok(warnings)
}

fn count(plans: &[Plan]) -> usize {
    plans.iter().map(|plan| plan.experiments.len()).sum()
}

fn force(
    context: &Context,
    session: &mut Session,
    plans: &[Plan],
    stop: &Stop,
) -> Result<Round, Impasse> {
    let stage = Underway::begin(context.observer, Stage::Forcing, count(plans) as u64);
    let round = session.run(plans, stop, || stage.step())?;
    if round.confirmation.rebuilt {
        return Err(Impasse::Rebuilt);
    }
    round.save(context.store)?;
    Ok(round)
}
