//! A snapshot's runs, counted and split into bugs once, for all the stages that ask about them.

use culprit_store::{Result, Snapshot};

use crate::bugs::by_cause;
use crate::bugs::facts::Scene;
use crate::plan::choice::{self, Agenda, Wanted};
use crate::plan::experiment::Plan;
use crate::plan::traces::{self, TracePlan};
use crate::report::assemble::assemble;
use crate::report::{Findings, Report};
use crate::runs::counted::CountedRuns;
use crate::runs::experiments::StoredExperiments;
use crate::score::options::{Options, Request};
use crate::score::ranked_bug::rank_bugs;

/// Counting is the costly part. Traces and verdicts are read anew for each answer, so it sees those
/// that were stored since the snapshot.
pub struct Study<'a> {
    snapshot: &'a Snapshot,
    request: &'a Request,
    counted: CountedRuns<'a>,
    scenes: Vec<Scene>,
}

impl<'a> Study<'a> {
    pub fn new(snapshot: &'a Snapshot, request: &'a Request) -> Result<Self> {
        let counted = CountedRuns::of(snapshot)?;
        let scene = |cohort| Scene::new(&counted, cohort, request.options.falloff);
        let scenes = by_cause::split(&counted).into_iter().map(scene).collect();
        Ok(Self { snapshot, request, counted, scenes })
    }

    /// Says what to trace of each bug that the user's cases show, the commonest first.
    pub fn plan_traces(&self) -> impl Iterator<Item = Result<TracePlan>> {
        let reported = self.scenes.iter().filter(|scene| !scene.is_incidental);
        reported.map(|scene| traces::plan(self.snapshot, &self.counted, &scene.cohort))
    }

    /// The plans alone of [`Self::agendas`].
    pub fn plan_experiments(&self, wanted: Wanted) -> Result<Vec<Plan>> {
        Ok(self.agendas(wanted)?.into_iter().map(|agenda| agenda.plan).collect())
    }

    /// Says, for each bug, how to force predicates and on which failures, and which lines to edit.
    pub fn agendas(&self, wanted: Wanted) -> Result<Vec<Agenda>> {
        let (traces, _) = self.snapshot.store().traces()?;
        // Earlier verdicts play no part, so that the same predicates are tried each time.
        let none = StoredExperiments::new(&[], &[]);
        let ranked = rank_bugs(&self.counted, &self.scenes, &none, &traces, self.request);
        Ok(choice::agendas(&ranked, wanted))
    }

    /// Ranks the predicates and lines, and tells each bug's story.
    pub fn findings(&self) -> Result<Findings> {
        let store = self.snapshot.store();
        let (verdicts, (traces, warnings)) = (store.signed_verdicts()?, store.traces()?);
        let (edits, unread) = store.edits()?;
        let tried = StoredExperiments::new(&verdicts, &edits);
        let ranked = rank_bugs(&self.counted, &self.scenes, &tried, &traces, self.request);
        let mut findings = assemble(self.snapshot, &self.counted, &ranked, self.request)?;
        findings.report.warnings.extend(warnings.into_iter().chain(unread));
        Ok(findings)
    }
}

/// As [`Study::findings`].
pub fn find(snapshot: &Snapshot, request: &Request) -> Result<Findings> {
    Study::new(snapshot, request)?.findings()
}

/// The report alone of what [`find`] finds.
pub fn analyze(snapshot: &Snapshot, options: &Options) -> Result<Report> {
    Ok(find(snapshot, &options.clone().into())?.report)
}

/// As [`Study::plan_experiments`].
pub fn plan_experiments(
    snapshot: &Snapshot,
    options: &Options,
    wanted: Wanted,
) -> Result<Vec<Plan>> {
    Study::new(snapshot, &options.clone().into())?.plan_experiments(wanted)
}
