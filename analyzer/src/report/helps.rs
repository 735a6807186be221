//! What would make the answer about a bug surer.

use culprit_store::{Outcome, Run, Snapshot};

use crate::report::cases::Cases;
use crate::report::findings::Help;
use crate::score::ranked_bug::RankedBug;

/// Fewer real inputs than this seldom use the code that the failure does.
const ENOUGH_PASSING: usize = 20;

pub fn wanted(example: &Run, ranked: &RankedBug, cases: &Cases, snapshot: &Snapshot) -> Vec<Help> {
    let replay = example.replay.as_ref();
    let invocation = replay.and_then(|replay| snapshot.invocation(replay.invocation));
    let has_input = replay.is_some_and(|it| it.case.input.is_some() || !it.case.args.is_empty())
        && !example.is_test();
    let is_unvaried =
        has_input && !cases.has_made_up() && invocation.is_some_and(|it| it.ctest.is_none());
    let has_fixed_answer = invocation.is_some_and(|it| it.expect.is_some());
    let is_wild = example.crash.as_ref().is_some_and(|crash| {
        ["SIGSEGV", "SIGBUS"].contains(&crash.kind.as_str()) && !crash.null_address
    });
    let is_untested = ranked.facts.verdicts.is_empty() && ranked.facts.repairs.is_empty();
    let own_passing = cases.with(Outcome::Passing).filter(|case| case.is_own());
    let has_few_passing =
        replay.is_some() && own_passing.take(ENOUGH_PASSING).count() < ENOUGH_PASSING;
    let helps = [
        (Help::Sanitizer, is_wild && example.ending != culprit_store::Ending::Sanitizer),
        (Help::GoodBuild, is_unvaried && has_fixed_answer),
        (Help::Exploring, is_unvaried && !has_fixed_answer),
        (Help::Experiments, is_untested && replay.is_some()),
        (Help::PassingInputs, has_few_passing || ranked.counted().endings.counts.passing == 0),
    ];
    helps.into_iter().filter_map(|(help, applies)| applies.then_some(help)).collect()
}
