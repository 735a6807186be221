//! The entry points: each runs the phases and takes what it needs from them.

use culprit_format::sites::PredicateId;
use culprit_store::{Location, Snapshot};
use rustc_hash::FxHashSet;

use crate::diagnosis::Diagnosis;
use crate::evidence::{Cohort, Evidence};
use crate::experiment::{self, Plan};
use crate::factors::{Factor, LineFactor, PredicateFactor};
use crate::metric::{Falloff, Metric};
use crate::report::{Report, SourceVersion, Suspect};
use crate::study::Study;
use crate::table::{self, Row};
use crate::verdicts::Verdicts;
use crate::{Result, bugs, reading, story, warnings};

/// The share of the lines to repair that even the rarest bug gets.
const LEAST_SHARE: f64 = 0.2;

/// How to rank.
#[derive(Clone, Debug)]
pub struct Options {
    /// What orders the predicates.
    pub metric: Metric,
    /// How many predicates to list; 0 lists every one that was ever true.
    pub top: usize,
    /// Predicates to list wherever they rank.
    pub include: Vec<PredicateId>,
    /// How much distance from the crash counts.
    pub falloff: Falloff,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            metric: Metric::default(),
            top: 10,
            include: Vec::new(),
            falloff: Falloff::default(),
        }
    }
}

/// Ranks a store's predicates and lines, and tells each bug's story.
pub fn analyze(snapshot: &Snapshot, options: &Options) -> Result<Report> {
    let evidence = Evidence::gather(snapshot)?;
    let diagnoses = solve(&evidence, bugs::split(&evidence), snapshot, options);
    let rows = table::rank(&evidence, &diagnoses, options);
    let bugs: Vec<_> = diagnoses.iter().map(|diagnosis| story::tell(diagnosis, snapshot)).collect();
    let named = bugs
        .iter()
        .flat_map(|bug| bug.predicates.iter().chain(&bug.dismissed))
        .chain(&options.include)
        .copied()
        .collect();
    let files = evidence.catalog.files.iter().map(|file| SourceVersion {
        file: file.path.to_owned(),
        absolute: file.absolute.clone(),
        checksum: file.checksum,
    });
    Ok(Report {
        metric: options.metric.name(),
        warnings: [snapshot.warnings().to_vec(), warnings::about(&evidence.census, &diagnoses)]
            .concat(),
        runs: evidence.census.counts,
        predicates: table::describe(&evidence, &diagnoses, &rows, options.top, &named),
        lines: match options.metric {
            Metric::Culprit => reading::list(&diagnoses),
            _ if diagnoses.is_empty() => Vec::new(),
            _ => lines_in_order(&evidence, &rows),
        },
        bugs,
        files: files.collect(),
        neighbours: None,
    })
}

/// Which predicates to force.
#[derive(Clone, Copy, Debug)]
pub enum Wanted<'a> {
    /// So many of each bug's best, and the repairs of as many lines, shared among the bugs.
    Leading(usize),
    /// These, for each bug in whose failures they held.
    Named(&'a [PredicateId]),
}

/// Says, for each bug, how to force predicates and on which failures.
pub fn plan_experiments(
    snapshot: &Snapshot,
    options: &Options,
    wanted: Wanted,
) -> Result<Vec<Plan>> {
    let evidence = Evidence::gather(snapshot)?;
    // Earlier verdicts play no part, so that the same predicates are tried each time.
    let diagnoses = solve_with(&evidence, bugs::split(&evidence), &Verdicts::new(&[]), options);
    let studied = diagnoses.iter().filter(|diagnosis| !diagnosis.is_incidental);
    let studied: f64 = studied.map(|diagnosis| diagnosis.study.cohort.all.failing).sum();
    let plan = |diagnosis: &Diagnosis| {
        let conditions = diagnosis.predicates.iter().map(|scored| scored.condition());
        match wanted {
            Wanted::Leading(count) => {
                let share = diagnosis.study.cohort.all.failing / studied;
                let lines = (count as f64 * share.max(LEAST_SHARE)) as usize;
                experiment::plan(diagnosis, conditions.take(count), lines)
            }
            Wanted::Named(ids) => {
                let id = |predicate: u32| evidence.catalog.predicates[predicate as usize].table.id;
                experiment::plan(
                    diagnosis,
                    conditions.filter(|condition| ids.contains(&id(condition.predicate))),
                    0,
                )
            }
        }
    };
    Ok(diagnoses.iter().map(plan).collect())
}

/// The factors behind a ranking, for fitting their weights.
#[derive(Clone, Debug)]
pub struct FactorTable {
    /// The factors' names and present weights.
    pub factors: Vec<(&'static str, f64)>,
    /// Best first.
    pub rows: Vec<FactorRow>,
}

/// One predicate or line.
#[derive(Clone, Debug)]
pub struct FactorRow {
    /// Where it is.
    pub location: Location,
    /// The log of each factor.
    pub logs: Vec<f64>,
}

/// The factors of the predicates, then of the lines, with all failures taken as one bug.
pub fn explain(snapshot: &Snapshot, options: &Options) -> Result<Option<[FactorTable; 2]>> {
    fn names<F: Factor>() -> Vec<(&'static str, f64)> {
        F::ALL.iter().map(|factor| (factor.name(), factor.weight())).collect()
    }
    let evidence = Evidence::gather(snapshot)?;
    let catalog = &evidence.catalog;
    let cohorts = Some(evidence.reported_failures()).filter(|cohort| !cohort.members.is_empty());
    let Some(diagnosis) = solve(&evidence, cohorts.into_iter().collect(), snapshot, options).pop()
    else {
        return Ok(None);
    };
    let predicates = diagnosis.predicates.into_iter().map(|scored| {
        let site = catalog.site_of(scored.condition().predicate);
        FactorRow { location: catalog.location_of(site), logs: scored.factors }
    });
    let lines = (diagnosis.lines.into_iter()).map(|scored| FactorRow {
        location: catalog.location(scored.line, 0, scored.function),
        logs: scored.factors,
    });
    Ok(Some([
        FactorTable { factors: names::<PredicateFactor>(), rows: predicates.collect() },
        FactorTable { factors: names::<LineFactor>(), rows: lines.collect() },
    ]))
}

fn solve<'a>(
    evidence: &'a Evidence,
    cohorts: Vec<Cohort>,
    snapshot: &Snapshot,
    options: &Options,
) -> Vec<Diagnosis<'a>> {
    solve_with(evidence, cohorts, &Verdicts::new(snapshot.verdicts()), options)
}

fn solve_with<'a>(
    evidence: &'a Evidence,
    cohorts: Vec<Cohort>,
    verdicts: &Verdicts,
    options: &Options,
) -> Vec<Diagnosis<'a>> {
    let log_choices = evidence.log_choices();
    let study = |cohort| Study::new(evidence, cohort, verdicts, options.falloff);
    let mut diagnoses: Vec<_> =
        cohorts.into_iter().map(|cohort| Diagnosis::solve(study(cohort), log_choices)).collect();
    diagnoses.sort_by_key(|diagnosis| diagnosis.is_incidental);
    diagnoses
}

/// The reading list of a named metric: its predicates' lines.
fn lines_in_order(evidence: &Evidence, rows: &[Row]) -> Vec<Suspect> {
    let best = rows.first().map_or(0.0, |row| row.score);
    let mut listed = FxHashSet::default();
    let sites = rows.iter().map(|row| (row, evidence.catalog.site_of(row.condition.predicate)));
    let suspects = sites.filter(|(_, site)| listed.insert(site.line)).map(|(row, site)| Suspect {
        location: evidence.catalog.location_of(site),
        suspicion: crate::statistics::ratio(row.score, best).max(0.0),
        bug: 0,
        reason: format!("`{}` holds here", evidence.text(row.condition)),
    });
    suspects.take(reading::MOST_LINES).collect()
}
