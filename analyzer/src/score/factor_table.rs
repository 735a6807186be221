//! The factors behind a ranking, laid open for fitting their weights.

use culprit_store::{Result, Snapshot};

use crate::bugs::facts::Scene;
use crate::factors::{FactorRow, FactorTable};
use crate::runs::counted::CountedRuns;
use crate::runs::experiments::StoredExperiments;
use crate::score::factors::{LineFactor, PredicateFactor};
use crate::score::options::Options;
use crate::score::ranked_bug::rank_bugs;

/// The factors of the predicates, then of the lines, with all failures taken as one bug.
pub fn explain(snapshot: &Snapshot, options: &Options) -> Result<Option<[FactorTable; 2]>> {
    let counted = CountedRuns::of(snapshot)?;
    let catalog = &counted.catalog;
    let cohorts = Some(counted.reported_failures()).filter(|cohort| !cohort.members.is_empty());
    let scenes = Vec::from_iter(cohorts.map(|it| Scene::new(&counted, it, options.falloff)));
    let verdicts = snapshot.store().signed_verdicts()?;
    let (edits, _) = snapshot.store().edits()?;
    let experiments = StoredExperiments::new(&verdicts, &edits);
    let ((traces, _), request) = (snapshot.store().traces()?, options.clone().into());
    let Some(ranked) = rank_bugs(&counted, &scenes, &experiments, &traces, &request).pop() else {
        return Ok(None);
    };
    let predicates = ranked.predicates.into_iter().map(|scored| {
        let site = catalog.site_of(scored.condition().predicate);
        FactorRow { location: catalog.location_of(site), logs: scored.factors }
    });
    let lines = (ranked.lines.into_iter()).map(|scored| FactorRow {
        location: catalog.location(scored.line, 0, scored.function),
        logs: scored.factors,
    });
    Ok(Some([
        FactorTable::new(
            PredicateFactor::ALL.iter().map(|factor| factor.name()),
            PredicateFactor::WEIGHTS,
            predicates,
        ),
        FactorTable::new(
            LineFactor::ALL.iter().map(|factor| factor.name()),
            request.model.weights(),
            lines,
        ),
    ]))
}
