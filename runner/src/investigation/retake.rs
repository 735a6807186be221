//! Runs the failing cases again, once it is known how they are to be judged.
//!
//! A run is stored with its rule and its time limit, and every later stage reruns it under those.

use culprit_store::{Ending, FailureRule, Outcome};

use super::context::Context;
use super::patience::time_limit;
use super::search::Search;
use crate::explore::{Seed, Sowing};
use crate::{CaseSource, Result, Suite, Tally};

/// The shares of the budget by which choosing a limit, and the runs, must be over.
const MEASURING: f64 = 0.65;
const RUNNING: f64 = 0.85;

pub(super) struct Retake {
    pub suite: Suite,
}

impl Retake {
    /// Has the store adopt the `guessed` rule. `None` if there is none, and no hang is a failure.
    pub fn plan(
        context: &Context,
        suite: &Suite,
        sowing: &Sowing,
        tally: &Tally,
        guessed: Option<(FailureRule, String)>,
        warnings: &mut Vec<String>,
    ) -> Result<Option<Self>> {
        let old = context.store.rule()?;
        let mut rule = guessed.as_ref().map_or(old, |(rule, _)| *rule);
        let fails = |seed: &&Seed| rule.judge(&seed.record.run) == Outcome::Failing;
        let hangs = |seed: &&Seed| seed.record.run.ending == Ending::Timeout;
        let failing = sowing.seeds.iter().filter(fails);
        let failing: Vec<_> = failing.filter(|seed| guessed.is_some() || hangs(seed)).collect();
        let mut cases: Vec<_> = failing.iter().map(|seed| seed.case.clone()).collect();
        let mut hang = failing.iter().copied().find(hangs).map(|it| (&it.case, Some(&it.record)));
        // A case with nothing to vary is no seed.
        if guessed.is_some() && cases.is_empty() && suite.cases.len() == 1 {
            cases.push(suite.cases[0].load()?);
            hang = (tally.timed_out > 0).then(|| (&cases[0], None));
        }
        if cases.is_empty() {
            return Ok(None);
        }
        warnings.extend(guessed.map(|(_, sentence)| sentence));

        let mut invocation = suite.invocation.clone();
        if let Some(hang) = hang {
            rule.timeout = true;
            invocation.timeout = time_limit(context, &invocation, hang, &sowing.seeds, MEASURING)?;
        }
        if invocation.timeout < suite.invocation.timeout {
            warnings.push(format!(
                "Further runs count as hanging after {:.1} s, which is far more than those that end take.",
                invocation.timeout.as_secs_f64()
            ));
        }
        if rule != old {
            context.store.set_guessed_rule(Some(rule))?;
        }
        let cases = cases.into_iter().map(CaseSource::Listed).collect();
        Ok(Some(Self { suite: Suite { invocation, cases, ..suite.clone() } }))
    }

    /// Puts the new runs in the place of the earlier ones. `search` is of this suite.
    pub fn run(&self, search: &Search, sowing: &mut Sowing, tally: &mut Tally) -> Result<()> {
        let (again, retaken) = search.run(RUNNING, &mut Vec::new())?;
        let is_replaced = |seed: &mut Seed| again.seeds.iter().any(|new| new.case == seed.case);
        let replaced: Vec<_> = sowing.seeds.extract_if(.., is_replaced).collect();
        let is_lone = tally.total() == 1 && retaken.total() == 1;
        sowing.runs.retain(|run| !is_lone && replaced.iter().all(|it| it.record.run.id != *run));
        sowing.runs.extend(again.runs);
        sowing.seeds.extend(again.seeds);
        if tally.failing == 0 {
            let earlier =
                if tally.timed_out > 0 { &mut tally.excluded } else { &mut tally.passing };
            *earlier = earlier.saturating_sub(retaken.failing);
            tally.failing = retaken.failing;
        }
        Ok(())
    }
}
