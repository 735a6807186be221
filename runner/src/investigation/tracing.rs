//! The stage that traces each bug's failures beside its nearest passing runs.

use std::ffi::OsString;
use std::sync::Arc;

use culprit_analyzer::report::Findings;
use culprit_analyzer::trace::{Contrast, Examined};
use culprit_analyzer::{Study, TracePlan};
use culprit_store::{Outcome, Run, RunId, Snapshot, StoredTrace};
use rayon::prelude::*;

use super::context::Context;
use super::event::{Stage, Underway};
use super::impasse::Impasse;
use crate::why::{Subject, Unanswered, difference, question_about};
use crate::{Replayer, Setup, Stop};

/// About two seconds' work. `culprit why` keeps more.
const MOST_EVENTS: u64 = 1 << 23;
/// So many events stay in memory until the lines are ranked.
const KEPT_EVENTS: u64 = 1 << 24;
/// The chain leads to this many of the best lines.
const GOALS: usize = 3;

/// The first trace of each bug, whose chain is yet to be led to the lines that rank best.
#[derive(Default)]
pub(super) struct Traces {
    kept: Vec<(String, Examined, StoredTrace)>,
    warnings: Vec<String>,
}

struct Tracer<'a> {
    snapshot: &'a Snapshot,
    replayer: Replayer<'a>,
    /// With the sandbox, whoever made the case.
    setup: Setup,
}

/// Stores traces until they are done or told to stop. A `command` that is not empty replaces the
/// stored one.
pub(super) fn trace(
    context: &Context,
    snapshot: &Snapshot,
    study: &Study,
    command: &[OsString],
    stop: Stop,
) -> Result<Traces, Impasse> {
    let replayer = Replayer::new(snapshot, &snapshot.runs()?, command);
    let tracer = Tracer { snapshot, replayer, setup: context.setup(true, stop.clone()) };
    let _stage = Underway::begin(context.observer, Stage::Tracing, 1);
    let mut traces = Traces::default();
    for plan in study.plan_traces().take_while(|_| !stop.is_set()) {
        let TracePlan { failing, passing, .. } = plan?;
        let (compared, contrast) = tracer.contrast(&passing);
        let examine = |run: &Run| {
            let examined = tracer.examine(run, contrast.clone())?;
            Ok((run.name.clone(), examined.stored(run.id, compared.clone()), examined))
        };
        let results: Vec<Result<_, Untraced>> = failing.par_iter().map(examine).collect();
        if let [Err(Untraced::Because(why)), ..] = &results[..]
            && results.iter().all(Result::is_err)
        {
            traces.warnings.push(format!("There is no chain for {:?}: {why}", failing[0].name));
        }
        for (nth, (name, stored, examined)) in results.into_iter().flatten().enumerate() {
            context.store.add_trace(&stored)?;
            let held: u64 = traces.kept.iter().map(|(_, it, _)| it.event_count()).sum();
            if nth == 0 && held < KEPT_EVENTS {
                traces.kept.push((name, examined, stored));
            }
        }
    }
    Ok(traces)
}

enum Untraced {
    /// The budget ran out, or forcing will say what is wrong.
    Silently,
    Because(String),
}

impl From<Unanswered> for Untraced {
    fn from(error: Unanswered) -> Self {
        match error {
            Unanswered::Runner(_) => Self::Silently,
            error => Self::Because(format!("{error}.")),
        }
    }
}

impl From<crate::Error> for Untraced {
    fn from(_: crate::Error) -> Self {
        Self::Silently
    }
}

impl Tracer<'_> {
    /// What those of the runs did that still pass.
    fn contrast(&self, passing: &[Run]) -> (Vec<RunId>, Option<Arc<Contrast>>) {
        let of_one = |run: &Run| {
            let subject = Subject::stored(&self.replayer, run).ok()?;
            Some((run.id, subject.contrast(&self.setup, self.snapshot.rule(), MOST_EVENTS)?))
        };
        let (runs, contrasts): (_, Vec<_>) = passing.par_iter().filter_map(of_one).unzip();
        (runs, contrasts.into_iter().reduce(Contrast::with).map(Arc::new))
    }

    fn examine(&self, run: &Run, contrast: Option<Arc<Contrast>>) -> Result<Examined, Untraced> {
        let subject = Subject::stored(&self.replayer, run)?;
        let plain = subject.run(&self.setup)?;
        let units = self.snapshot.units();
        let is_as_stored = self.snapshot.rule().judge(&plain.record.run) == Outcome::Failing
            && plain.record.units.iter().all(|unit| units.contains_key(&unit.unit));
        if !is_as_stored {
            return Err(Untraced::Silently);
        }
        let (trace, traced) =
            subject.trace(&plain, &self.setup, self.snapshot.test_rules(), MOST_EVENTS)?;
        if self.snapshot.rule().judge(&traced.record.run) != Outcome::Failing {
            return Err(difference(&plain, &traced).map_or(Untraced::Silently, Untraced::Because));
        }
        let question = question_about(&subject, &plain, &traced, &self.setup, &mut Vec::new())?;
        let good = subject.good_contrast(&trace, &self.setup, MOST_EVENTS).map(Arc::new);
        Ok(trace.examine(&question, good.or(contrast)).map_err(Unanswered::from)?)
    }
}

impl Traces {
    /// Stores each chain again, led to its bug's best lines. Returns warnings for the report.
    pub fn lead_to_best(
        self,
        context: &Context,
        findings: &Findings,
    ) -> Result<Vec<String>, Impasse> {
        for (name, examined, mut stored) in self.kept {
            let mut accounts = findings.accounts.iter();
            let Some(account) = accounts.find(|it| it.traced.as_ref() == Some(&name)) else {
                continue;
            };
            let goals = account.lines.iter().take(GOALS).map(|it| it.location.clone());
            examined.lead_to(&goals.collect::<Vec<_>>(), &mut stored);
            context.store.add_trace(&stored)?;
        }
        Ok(self.warnings)
    }
}
