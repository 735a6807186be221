//! Tries, on a bug's leading lines, the changes that real fixes make: guards, resets, statements
//! added and left out, other operands.
//!
//! Hundreds are written into one private copy of the program, which is compiled once. Each run
//! switches one on.

mod deeds;
mod draft;
mod edit;
mod guards;
mod material;
mod narrow;
mod operands;
mod trial;
mod ward;
mod weave;

use std::cmp::Reverse;
use std::sync::Arc;

use culprit_analyzer::{Agenda, Plan};
use culprit_format::testing::SELECT_VARIABLE;
use culprit_store::{Bits, Modules, Run, StoredEdits};
use itertools::Itertools;

use self::draft::{Target, draft};
use self::trial::Hearing;
use self::ward::Ward;
use self::weave::Loom;
use crate::attempt::place::Place;
use crate::attempt::rebuild::{Style, Workshop};
use crate::attempt::replica::Replica;
use crate::attempt::{Recipes, Refusal};
use crate::confirm::Session;
use crate::confirm::census::Census;
use crate::confirm::rig::share_out;
use crate::confirm::specimen::{Cost, Indexed, Specimen};
use crate::{Error, Stop};

const FAILING_TRIED: usize = 5;
const PASSING_TRIED: usize = 10;
/// How often the copy is compiled, each time without what the compiler objected to.
const BUILDS: usize = 4;
/// So many of a statement's families make a turn. Each further turn waits as long again as its first.
const AT_ONCE: usize = 12;

/// The edits of a bug's lines, and the failures to try them on.
pub struct Proposal<'a> {
    plan: &'a Plan,
    /// At least one.
    failing: Vec<Indexed>,
    usual: Cost,
    places: Vec<Place>,
    targets: Vec<Target<'a>>,
}

/// A copy of the program with those of a proposal's edits that compile.
pub struct Edited<'a> {
    proposal: &'a Proposal<'a>,
    replica: Replica<'a>,
    loom: Loom<'a>,
}

impl<'a> Proposal<'a> {
    /// `None` if no failure recurs, or no line can be edited.
    pub fn new(
        session: &mut Session,
        agenda: &'a Agenda,
        modules: &Modules,
        stop: &Stop,
    ) -> Result<Option<Self>, Refusal> {
        let (failing, usual) = session.failures(&agenda.plan, stop)?;
        if failing.is_empty() {
            return Ok(None);
        }
        let (places, targets) = draft(&agenda.edit_sites, &modules.units())?;
        let proposal = Self { plan: &agenda.plan, failing, usual, places, targets };
        Ok(Some(proposal).filter(|it| !it.targets.is_empty()))
    }

    /// It runs no case, so other experiments may go on meanwhile.
    pub fn compile(
        &'a self,
        (modules, recipes): (&'a Modules, &'a Recipes),
        stop: &Stop,
    ) -> Result<Edited<'a>, Refusal> {
        let (first, places) = (&self.failing[0].1, &self.places);
        let files: Vec<_> = places.iter().map(|place| &*place.path).collect();
        // Without its probes, such a program would run all its tests.
        let selects_test = first.case.case.env.iter().any(|(name, _)| name == SELECT_VARIABLE);
        let style = if selects_test { Style::AsBuilt } else { Style::Bare };
        let workshop = Workshop::new(recipes, &files, style, stop)?;
        let mut replica = Replica::new(places, modules, workshop);
        let mut loom = Loom::new(places, &self.targets);
        build(&mut replica, &mut loom, first)?;
        Ok(Edited { proposal: self, replica, loom })
    }
}

impl Edited<'_> {
    /// Tries the edits, the best lines' first, until they are done or told to stop. The less telling
    /// ones end with the `patience`.
    pub fn try_all(
        self,
        session: &Session,
        (stop, patience): (&Stop, &Stop),
    ) -> Result<StoredEdits, Refusal> {
        let Self { proposal, mut replica, loom } = self;
        let Proposal { plan, failing, usual, places, targets } = proposal;
        let laboratory = session.laboratory();
        replica.set_stop(stop);
        let (ward, rigs) = (&Ward::new(laboratory, replica, *usual), &mut session.fresh_rigs(stop));
        let runs: Vec<_> =
            failing.iter().take(FAILING_TRIED).map(|it| &plan.failures[it.0]).collect();
        let controls = share_out(rigs, &runs, |rig, run| ward.control(rig, run))?;
        let failing: &[Arc<_>] = &Vec::from_iter(controls.into_iter().filter_map(|(_, it)| it));
        if failing.is_empty() {
            return Err(if stop.is_set() { Error::Stopped.into() } else { Refusal::CopyDiffers });
        }
        let hearing = |(slot, (target, passing))| Hearing { ward, target, slot, failing, passing };
        let passing = witnesses(&laboratory.census, places, targets);
        let hearings: Vec<_> = targets.iter().zip(passing).enumerate().map(hearing).collect();
        let mut turns: Vec<_> = (hearings.iter().zip(&loom.edits))
            .flat_map(|(hearing, families)| {
                let turn = |nth: usize| (hearing.slot + 1) * (nth / AT_ONCE + 1);
                families.iter().enumerate().map(move |(nth, family)| (turn(nth), hearing, family))
            })
            .collect();
        turns.sort_by_key(|(turn, ..)| *turn);
        let cures = share_out(rigs, &turns, |rig, (_, hearing, family)| {
            let is_due = hearing.target.site.is_telling || !patience.is_set();
            if is_due { hearing.try_family(rig, family) } else { Ok(None) }
        })?;
        Ok(StoredEdits {
            failing_runs: failing.iter().map(|control| control.run).collect(),
            cures: cures.into_iter().filter_map(|(_, cure)| cure).collect(),
        })
    }
}

/// Builds the modules that a failure needs, with the edits that compile.
fn build(replica: &mut Replica, loom: &mut Loom, failure: &Specimen) -> Result<(), Refusal> {
    let (invocation, run) = (&failure.invocation, &failure.unforced.record.run);
    replica.rewrite(&loom.weave())?;
    let mut builds = 0;
    loop {
        let mistakes = replica.mistakes(invocation, run)?;
        loom.drop_wrong(&mistakes);
        replica.rewrite(&loom.weave())?;
        let is_last = builds > 0 && mistakes.is_empty();
        if is_last {
            replica.optimise();
        }
        builds += 1;
        match replica.redirect((invocation, failure.case.clone()), run) {
            Err(Refusal::DoesNotBuild(_)) if builds < BUILDS && !is_last => {}
            result => return result.map(drop),
        }
    }
}

/// For each target, passing runs that reach it. Those that reach most of the others are most like the
/// failure, and so likeliest to show what an edit breaks. They take turns with any others.
fn witnesses<'a>(census: &'a Census, places: &[Place], targets: &[Target]) -> Vec<Vec<&'a Run>> {
    let reaching = |Target { site, place, .. }: &Target| {
        census.having(&places[*place].outcomes(&(site.line..=site.line)))
    };
    let reaching: Vec<_> = targets.iter().map(reaching).collect();
    let depths = reaching.iter().flat_map(Bits::iter).counts();
    let chosen = |runs: &Bits| {
        let deepest = runs.iter().sorted_by_key(|run| Reverse(depths[run]));
        let runs = deepest.interleave(runs.iter()).unique().take(PASSING_TRIED);
        runs.map(|index| &census.runs[index]).collect()
    };
    reaching.iter().map(chosen).collect()
}
