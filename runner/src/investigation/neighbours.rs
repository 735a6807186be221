//! Exploring by itself, from given cases or from stored ones.

use culprit_store::{Origin, Outcome, Selection, Store};

use super::context::Context;
use super::event::Event;
use super::impasse::Impasse;
use super::search::{Search, judges_any_input};
use crate::explore::Exploration;
use crate::{CaseSource, GoodBuild, Replayer, Suite, Target};

/// The shares of the budget by which running the user's cases, and exploring, must be over.
const RUNNING: f64 = 0.5;
const EXPLORING: f64 = 0.97;
/// How many stored cases are rerun to start from, the failing ones first.
const MOST_STORED_CASES: usize = 2000;

pub(super) fn explore(context: &Context, target: &Target) -> Result<Exploration, Impasse> {
    if target.expect.is_some() && target.oracle.as_deref().and_then(GoodBuild::in_oracle).is_none()
    {
        return Err(Impasse::ExpectedOutput);
    }
    let is_stored = target.inputs.is_empty() && target.cases.is_none();
    let suite = if is_stored { stored_suite(context.store, target)? } else { Suite::new(target)? };
    // A CTest case's arguments select its test, and are not the program's to vary.
    if suite.invocation.ctest.is_some() {
        return Err(Impasse::NothingToVary);
    }
    if !is_stored {
        context.store.set_guessed_rule(None)?;
    }
    let search = Search::begin(context, &suite)?;
    let mut sowing =
        if is_stored { search.rerun(RUNNING)? } else { search.run(RUNNING, &mut Vec::new())?.0 };
    search.weed(&mut sowing.seeds);
    if sowing.seeds.is_empty() {
        return Err(Impasse::NothingToVary);
    }
    let exploration = search.explore(&sowing.seeds, EXPLORING, EXPLORING)?;
    let unreliable = search.unreliable(&exploration, &sowing.seeds)?;
    search.finish()?;
    if let Some(unreliable) = unreliable {
        if exploration.failures == 0 {
            return Err(Impasse::Unreliable(unreliable));
        }
        (context.observer)(Event::Warning(&unreliable.to_string()));
    }
    Ok(exploration)
}

/// The user's stored cases, to be run with the command given now.
fn stored_suite(store: &Store, target: &Target) -> Result<Suite, Impasse> {
    let snapshot = store.snapshot(&Selection::default())?;
    let mut runs = snapshot.runs()?;
    runs.retain(|run| run.origin == Origin::Suite && run.replay.is_some());
    runs.sort_by_key(|run| snapshot.rule().judge(run) != Outcome::Failing);
    let replayer = Replayer::new(&snapshot, &runs, &target.command);
    let invocation = replayer.invocation(runs.first().ok_or(Impasse::NothingStored)?)?;
    let judged = GoodBuild::judging(&invocation, target.oracle.as_deref());
    if !judges_any_input(&judged) {
        return Err(Impasse::StoredExpectedOutput);
    }
    let alike =
        runs.iter().filter(|run| replayer.invocation(run).is_ok_and(|own| own == invocation));
    let cases = alike
        .take(MOST_STORED_CASES)
        .map(|run| replayer.case(run).map(CaseSource::Listed))
        .collect::<Result<_, _>>()?;
    Ok(Suite { invocation: judged, cases, independent: true })
}
