//! Finds the failure among the user's cases, and stores runs on both sides of it.

use std::collections::HashSet;

use culprit_store::Selection;

use super::context::Context;
use super::event::Event;
use super::first_look;
use super::guess::guess;
use super::impasse::Impasse;
use super::retake::Retake;
use super::search::{Search, judges_any_input};
use crate::explore::Exploration;
use crate::{Suite, Tally, Target};

/// The shares of the budget by which running the user's cases, and exploring, must be over.
const RUNNING: f64 = 0.5;
const EXPLORING: f64 = 0.6;
/// From this share on, exploring ends as soon as its runs suffice.
const EARLIEST_END: f64 = 0.1;
/// After a retake, exploring gets at least the first share, unless that would pass the second.
const LEAST_EXPLORING: f64 = 0.3;
const LATEST_EXPLORING: f64 = 0.8;
/// The most that is spent on finding the tests that depend on others.
const TRYING_TESTS: f64 = 0.15;
/// The most that one case among several may take, unless the user says otherwise.
const ONE_CASE: f64 = 0.08;
/// Likewise a lone case, so that there is time to study it if it hangs.
const LONE_CASE: f64 = 0.4;
/// How often a lone passing case is rerun before it is said not to fail, and until when.
const SECOND_CHANCES: usize = 12;
const RETRYING: f64 = 0.1;

/// Stores runs of the cases and of their neighbours. The selection is of just those.
pub(super) fn gather(
    context: &Context,
    target: &Target,
    warnings: &mut Vec<String>,
) -> Result<(Selection, Exploration), Impasse> {
    context.store.set_guessed_rule(None)?;
    let suite = &suite_of(context, target)?;
    let mut search = Search::begin(context, suite)?;
    let can_explore = judges_any_input(&suite.invocation) && !suite.is_of_tests();
    let share = if can_explore { RUNNING } else { EXPLORING };
    let (mut sowing, mut tally) = search.run(share, warnings)?;
    let mut guessed = guess(context, suite, &tally)?;
    if tally.failing == 0
        && tally.passing > 0
        && tally.timed_out == 0
        && let Some(leaking) = search.run_for_leaks(share)?
    {
        ((sowing, tally), guessed) = (leaking, None);
        warnings.push("The failure is taken to be a leak, since nothing else fails.".into());
    }
    let retake = Retake::plan(context, suite, &sowing, &tally, guessed, warnings)?;
    if let Some(retake) = &retake {
        search.finish()?;
        search = Search::begin(context, &retake.suite)?;
        retake.run(&search, &mut sowing, &mut tally)?;
    }
    search.weed(&mut sowing.seeds);
    if tally.failing == 0 {
        let impasse = why_nothing_fails(&search, suite, &tally, warnings)?;
        search.finish()?;
        return Err(impasse);
    }
    if tally.total() < suite.cases.len() {
        warnings.push(format!(
            "Only {} of the {} cases ran in time. Raise `--budget` to use them all.",
            tally.total(),
            suite.cases.len()
        ));
    }
    if sowing.corruption {
        warnings.push(
            "The crash looks like memory corruption, so runs that pass may be silently corrupt \
             too. Rebuild with `-fsanitize=address` for a surer answer."
                .into(),
        );
    }
    let failing = sowing.seeds.iter().find(|seed| search.fails(&seed.record));
    if let Some(seed) = failing.filter(|_| context.settings.first_look)
        && let Some(chain) = first_look::chain(context, &suite.invocation, seed)
    {
        (context.observer)(Event::FirstChain(&chain));
    }
    let exploration = if can_explore && failing.is_some() {
        // Waiting for a hang may have taken much of the budget.
        let least = (context.share_spent() + LEAST_EXPLORING).min(LATEST_EXPLORING);
        search.explore(
            &sowing.seeds,
            EARLIEST_END,
            if retake.is_some() { least.max(EXPLORING) } else { EXPLORING },
        )?
    } else {
        warnings.extend((!suite.is_of_tests()).then(|| why_not_explored(suite).into()));
        Exploration::default()
    };
    let unreliable = search.unreliable(&exploration, &sowing.seeds)?;
    search.finish()?;
    if let Some(unreliable) = unreliable {
        if exploration.failures == 0 && tally.passing == 0 {
            return Err(Impasse::Unreliable(unreliable));
        }
        warnings.push(format!("{unreliable}."));
    }
    let own: HashSet<_> = sowing.runs.iter().chain(&exploration.kept).copied().collect();
    Ok((Selection { only: Some(own), ..Selection::default() }, exploration))
}

fn suite_of(context: &Context, target: &Target) -> crate::Result<Suite> {
    let mut suite = Suite::new(target)?;
    let setup = context.setup(false, context.stop().clone());
    suite.split_tests(&setup, context.share_of_budget(TRYING_TESTS))?;
    setup.test.iter().for_each(|test| suite.begin_with(test));
    let has_own_limit = target.timeout.is_some() || suite.reports_hangs();
    if !has_own_limit && suite.invocation.ctest.is_none() {
        // Otherwise a few hangs would use up the budget before the crash was run.
        let share = if suite.cases.len() > 1 { ONE_CASE } else { LONE_CASE };
        suite.invocation.timeout = suite.invocation.timeout.min(context.share_of_budget(share));
    }
    Ok(suite)
}

fn why_not_explored(suite: &Suite) -> &'static str {
    match judges_any_input(&suite.invocation) {
        false => {
            "Exploring was skipped: with `--expect` a made-up input has no right answer. \
             `--good` or `--oracle` can judge any input."
        }
        true => {
            "Exploring was skipped: there is nothing to vary. Give the input with `--inputs`, or \
             the arguments with `--cases`."
        }
    }
}

fn why_nothing_fails(
    search: &Search,
    suite: &Suite,
    tally: &Tally,
    warnings: &[String],
) -> crate::Result<Impasse> {
    if tally.passing == 0 {
        return Ok(match warnings.first().filter(|_| tally.timed_out < tally.total()) {
            Some(reason) => Impasse::AllExcluded { reason: reason.clone() },
            None => Impasse::NothingJudged,
        });
    }
    let mut subject = format!("none of the {} runs fails", tally.total());
    if let [only] = &suite.cases[..] {
        let case = only.load()?;
        let outcomes = search.repeat(&case, SECOND_CHANCES, RETRYING)?;
        let failures = outcomes.iter().filter(|&&fails| fails).count();
        if failures > 0 {
            let runs = outcomes.len() + 1;
            return Ok(Impasse::FailsByChance { name: case.name, failures, runs });
        }
        subject = format!("{:?} does not fail", case.name);
    }
    Ok(match tally.nonzero_exits {
        0 if suite.tools().address_sanitizer => Impasse::NothingReported { subject },
        0 => Impasse::NothingFails { subject },
        _ => Impasse::OnlyExitsNonzero { subject },
    })
}
