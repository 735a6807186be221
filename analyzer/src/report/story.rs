//! Tells one bug's story: the crash, the leading conditions, and where their values came from.

use std::collections::BTreeMap;

use culprit_store::{Location, Run, Snapshot};

use crate::report::phrases::{describe_origin, describe_repair};
use crate::report::reproduction::reproduction;
use crate::report::value::{Bug, Counts, Example, FoundRepair};
use crate::runs::counted::Condition;
use crate::runs::endings::input_length;
use crate::runs::signature::describe_failure;
use crate::runs::verdict::Verdict;
use crate::score::confidence::Confidence;
use crate::score::ranked_bug::RankedBug;

const LEADING: usize = 5;
const DISMISSED: usize = 5;
/// A gate or bystander is worth a mention from this share of the best separation.
const NOTABLE: f64 = 0.5;

pub fn tell(ranked: &RankedBug, snapshot: &Snapshot) -> Bug {
    let counted = ranked.counted();
    let cohort = &ranked.facts.cohort;
    let failures = || cohort.members.iter().map(|index| &counted.endings.failures[index]);
    let mut crashes: BTreeMap<&Location, f64> = BTreeMap::new();
    for failure in failures() {
        if let Some(location) = failure.record.run.crash.as_ref().and_then(|crash| crash.location())
        {
            *crashes.entry(location).or_default() += failure.weight;
        }
    }
    let commonness = |run: &Run| {
        let location = run.crash.as_ref().and_then(|crash| crash.location());
        location.map_or(0, |location| crashes[location].round() as u64)
    };
    let runs = failures().map(|failure| &failure.record.run);
    let example = runs
        .min_by_key(|run| (!commonness(run), !has_file(run), input_length(run), &run.name))
        .expect("a bug has failures");
    let example_at = example.crash.as_ref().and_then(|crash| crash.location());
    let elsewhere = |at: &Location| example_at.is_none_or(|own| !own.is_same_line(at));
    let others = crashes.iter().filter(|(at, _)| elsewhere(at));
    let mut other_crashes: Vec<_> =
        others.map(|(&at, count)| (at.clone(), count.round() as u64)).collect();
    other_crashes.sort_by_key(|(_, count)| !count);

    let found = if ranked.confidence == Confidence::None { &[][..] } else { &ranked.predicates };
    let id =
        |condition: Condition| counted.catalog.predicates[condition.predicate as usize].table.id;
    let origins = if found.is_empty() { &[][..] } else { &ranked.origins };
    let best_separation = found.iter().map(|scored| scored.separation).fold(0.0, f64::max);
    let dismissed = found.iter().skip(1).filter(|scored| {
        scored.separation >= NOTABLE * best_separation
            && matches!(
                ranked.verdict(scored.condition()),
                Some(Verdict::Gate(_) | Verdict::Bystander(_))
            )
    });
    let counts = found.first().map(|first| {
        let reached = counted.catalog.predicates[first.condition().predicate as usize].reached;
        let (holds, reached) = (first.measure.holds, counted.split(reached, cohort));
        let [true_failing, true_passing, observed_failing, observed_passing] =
            [holds.failing, holds.passing, reached.failing, reached.passing]
                .map(|count| count.round() as u64);
        Counts { true_failing, true_passing, observed_failing, observed_passing }
    });
    Bug {
        failing: cohort.all.failing.round() as u64,
        incidental: ranked.is_incidental,
        crash: example.crash.as_deref().cloned(),
        other_crashes,
        example: Example {
            run: example.id,
            name: example.name.clone(),
            failure: describe_failure(example),
            reproduction: reproduction(example, snapshot),
        },
        confidence: ranked.confidence,
        predicates: found.iter().take(LEADING).map(|scored| id(scored.condition())).collect(),
        counts: counts.unwrap_or_default(),
        origins: origins.iter().map(|&step| describe_origin(counted, step)).collect(),
        repairs: repairs(ranked),
        dismissed: dismissed.take(DISMISSED).map(|scored| id(scored.condition())).collect(),
    }
}

fn repairs(ranked: &RankedBug) -> Vec<FoundRepair> {
    let counted = ranked.counted();
    let found = ranked.leading_repairs().map(|repair| {
        let site = counted.catalog.site_of(repair.predicate);
        FoundRepair {
            location: counted.catalog.location_of(site),
            change: describe_repair(counted, repair),
            trial: repair.trial,
        }
    });
    found.collect()
}

fn has_file(run: &Run) -> bool {
    let input = run.replay.as_ref().and_then(|replay| replay.case.input.as_ref());
    input.is_none_or(|input| input.path.is_some())
}
