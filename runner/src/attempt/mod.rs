//! One experiment that the user chooses: a change to a line, tried on the stored cases.
//!
//! The file is compiled again from a patched copy and linked outside the user's folders, so a change
//! can be any C, and a build carries no code for it.

mod arguments;
mod comparison;
mod copies;
mod patch;
pub(crate) mod place;
pub(crate) mod rebuild;
mod recipe;
mod refusal;
pub(crate) mod replica;
pub(crate) mod request;
pub(crate) mod statements;
pub(crate) mod switch;
pub(crate) mod tokens;
mod tried;

use std::collections::BTreeMap;
use std::sync::Arc;

use culprit_analyzer::Signature;
use culprit_analyzer::trace::Visit;
use culprit_store::{Modules, Origin, Outcome, Run, Snapshot};

use self::comparison::Comparison;
use self::copies::Copies;
use self::patch::{Line, Patch, Reach};
use self::place::Place;
pub use self::recipe::{Recipe, Recipes};
pub use self::refusal::Refusal;
use self::request::Request;
pub use self::tried::{Effect, Tried, TriedCase};
use crate::confirm::census::Census;
use crate::confirm::checker::{Checker, spread};
use crate::confirm::rig::Rig;
use crate::confirm::specimen::{Cost, Specimen};
use crate::confirm::witnesses::MadeUp;
use crate::{Error, Replayer, Setup};

const FAILING_TRIED: usize = 16;
/// So many passing cases that the change alters are sought, among so many that reach the line.
const WITNESSES: usize = 24;
const CANDIDATES: usize = 200;
/// With fewer, more are made up.
const FEWEST_WITNESSES: usize = 3;
/// So many passing cases show how long a cured one may take.
const PASSING_SAMPLED: usize = 4;

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Attempt {
    pub at: Visit,
    /// As `culprit try` takes it.
    pub change: String,
    /// Where `culprit cc` keeps them.
    pub recipes: Recipes,
    /// Its sandbox and its stop. After a stop the answer covers the cases so far.
    pub setup: Setup,
}

impl Attempt {
    pub fn new(at: Visit, change: impl Into<String>, recipes: Recipes) -> Self {
        Self { at, change: change.into(), recipes, setup: Setup::default() }
    }

    /// Writes nothing in the store or among the user's files.
    pub fn run(&self, snapshot: &Snapshot) -> Result<Tried, Refusal> {
        self.carry_out(snapshot).map_err(|refusal| match refusal {
            Refusal::Runner(Error::Stopped) => Refusal::Stopped,
            other => other,
        })
    }

    fn carry_out(&self, snapshot: &Snapshot) -> Result<Tried, Refusal> {
        let request = Request::read(&self.change)?;
        let (runs, modules) = (snapshot.runs()?, Modules::new());
        let checker = Checker::new(snapshot, Replayer::new(snapshot, &runs, &[]), &[]);
        let rig = &mut Rig::new(&modules, &self.setup);
        let failing = failures(rig, &checker, snapshot, &runs)?;
        let place = Place::find(&self.at.file, &modules.units())?;
        let patch = self.patch(&place, &request)?;

        let census = Census::take(snapshot, &runs)?;
        let mut passing = Vec::new();
        for run in spread(&census.runs.iter().collect::<Vec<_>>(), PASSING_SAMPLED) {
            passing.extend(checker.specimen(rig, run)?);
        }
        let usual = Cost::usual(passing.iter().map(Arc::as_ref));
        let visits = self.at.number.map_or(1..u64::MAX, |it| it.get()..it.get().saturating_add(1));
        let mut comparison = Comparison {
            rig,
            copies: Copies::new(
                (&place, &patch),
                visits,
                (&modules, &self.recipes),
                (usual, &self.setup.options.stop),
            )?,
            modules: &modules,
            rule: snapshot.rule(),
            file: &place.path,
            patch: &patch,
            tried: self.untried(&patch, snapshot),
            most_visits: 0,
        };
        self.try_failing(&mut comparison, &failing)?;

        let outcomes = place.outcomes(&patch.lines);
        let reaching: Vec<&Run> = if patch.reach == Reach::Always {
            census.runs.iter().collect()
        } else {
            census.having(&outcomes).iter().map(|index| &census.runs[index]).collect()
        };
        let parents: Vec<_> = failing.iter().map(|(specimen, _)| specimen).collect();
        let made_up = MadeUp::new(snapshot, &parents, &passing);
        match try_passing(&mut comparison, &checker, reaching, &made_up, usual) {
            Err(Refusal::Runner(Error::Stopped)) => {
                comparison
                    .tried
                    .warnings
                    .push("Stopped before all the passing cases were tried.".into());
            }
            result => result?,
        }
        Ok(comparison.tried)
    }

    fn line(&self) -> String {
        format!("{}:{}", self.at.file, self.at.line)
    }

    fn patch(&self, place: &Place, request: &Request) -> Result<Patch, Refusal> {
        let lines = place.text.split_inclusive(|&byte| byte == b'\n').count();
        if self.at.line as usize > lines {
            return Err(Refusal::NoSuchLine { path: place.path.clone(), lines });
        }
        let line = Line::new(&place.text, self.at.line, |lines| !place.outcomes(&lines).is_empty());
        let not_offered =
            |problem| Refusal::NotOffered { line: self.line(), problem, offers: line.offers() };
        let patch = line.apply(request).map_err(not_offered)?;
        match patch.reach {
            Reach::Always if self.at.number.is_some() => Err(Refusal::HoldsAlways),
            Reach::Always if place.is_header() => Err(Refusal::InHeader(place.path.clone())),
            _ => Ok(patch),
        }
    }

    fn untried(&self, patch: &Patch, snapshot: &Snapshot) -> Tried {
        Tried {
            file: self.at.file.clone(),
            line: self.at.line,
            visit: self.at.number.map(u64::from),
            change: self.change.clone(),
            before: patch.before.clone(),
            after: patch.after.clone(),
            warnings: snapshot
                .warnings()
                .iter()
                .cloned()
                .chain(self.setup.sandbox.warning())
                .collect(),
            ..Tried::default()
        }
    }

    fn try_failing(
        &self,
        comparison: &mut Comparison,
        failing: &[(Arc<Specimen>, bool)],
    ) -> Result<(), Refusal> {
        let mut offered = 0;
        for (specimen, made_up) in failing {
            if comparison.copies.concerns(&specimen.unforced.record.run) {
                comparison.try_failing(specimen, *made_up)?;
                offered += 1;
            }
        }
        let (tried, most) = (comparison.tried.failing.len(), comparison.most_visits);
        if tried == 0 {
            return Err(Refusal::CopyDiffers);
        } else if most == 0 && comparison.patch.reach != Reach::Always {
            return Err(Refusal::NotReached(self.line()));
        } else if self.at.number.is_some_and(|number| number.get() > most) {
            return Err(Refusal::TooFewVisits { line: self.line(), most });
        } else if tried < offered {
            comparison.tried.warnings.push(format!(
                "{} of {offered} failing cases are left out: an unchanged copy does not fail on them \
                 as the program does.",
                offered - tried
            ));
        }
        Ok(())
    }
}

/// Failures that still recur, each with whether it is made up. Every kind has its turn, and the
/// user's own cases come first.
fn failures(
    rig: &mut Rig,
    checker: &Checker,
    snapshot: &Snapshot,
    runs: &[Run],
) -> Result<Vec<(Arc<Specimen>, bool)>, Refusal> {
    let mut kinds = BTreeMap::<_, Vec<&Run>>::new();
    for run in runs
        .iter()
        .filter(|run| run.replay.is_some() && snapshot.rule().judge(run) == Outcome::Failing)
    {
        kinds.entry((run.origin == Origin::Explored, Signature::of(run))).or_default().push(run);
    }
    let mut turns = Vec::new();
    for ((made_up, _), mut runs) in kinds {
        runs.sort_by_key(|run| (&run.name, run.input().map(|input| input.digest)));
        runs.dedup_by_key(|run| (run.name.clone(), run.replay.clone()));
        turns.extend(
            spread(&runs, FAILING_TRIED)
                .into_iter()
                .enumerate()
                .map(|(turn, run)| (made_up, turn, run)),
        );
    }
    turns.sort_by_key(|&(made_up, turn, _)| (made_up, turn));
    let mut found = Vec::new();
    for &(made_up, _, run) in turns.iter().take(FAILING_TRIED) {
        found.extend(checker.specimen(rig, run)?.map(|specimen| (specimen, made_up)));
    }
    match (turns.is_empty(), found.is_empty()) {
        (true, _) => Err(Refusal::NothingStored),
        (_, true) if checker.saw_another_build() => Err(Refusal::Rebuilt),
        (_, true) => Err(Refusal::NothingFails),
        _ => Ok(found),
    }
}

fn try_passing(
    comparison: &mut Comparison,
    checker: &Checker,
    mut reaching: Vec<&Run>,
    made_up: &MadeUp,
    usual: Cost,
) -> Result<(), Refusal> {
    reaching.sort_by_key(|run| run.origin == Origin::Explored);
    reaching.dedup_by_key(|run| (run.name.clone(), run.replay.clone()));
    for run in reaching.into_iter().take(CANDIDATES) {
        if comparison.tried.passing.len() == WITNESSES {
            break;
        }
        let Some(specimen) = checker.specimen(comparison.rig, run)? else { continue };
        if comparison.copies.concerns(run) {
            comparison.try_passing(&specimen, run.origin == Origin::Explored)?;
        }
    }
    for index in 0..made_up.count() {
        if comparison.tried.passing.len() >= FEWEST_WITNESSES {
            break;
        }
        if let Some(specimen) = made_up.passing(comparison.rig, index, usual)? {
            comparison.try_passing(&specimen, true)?;
        }
    }
    Ok(())
}
