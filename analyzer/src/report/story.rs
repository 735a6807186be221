//! Tells one bug's story: the crash, the leading conditions, and where their values came from.

use std::collections::BTreeMap;

use culprit_store::{Change, Location, Run, Snapshot, Trial};

use crate::bugs::crash_stacks::Stack;
use crate::report::phrases::{describe_origin, describe_repair, describe_step};
use crate::report::reproduction::reproduction;
use crate::report::value::{Bug, Counts, Example, FoundRepair};
use crate::runs::counted::Condition;
use crate::runs::endings::input_length;
use crate::runs::repair::Repair;
use crate::runs::signature::describe_failure;
use crate::runs::verdict::Verdict;
use crate::score::confidence::Confidence;
use crate::score::lines::ScoredLine;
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
    let elsewhere =
        |at: &Location| example_at.is_none_or(|own| (&own.file, own.line) != (&at.file, at.line));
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

/// A repair is tried only on the failures that it alters. Says so, if those leave many out.
pub fn limited_reach(ranked: &RankedBug, repair: Repair) -> Option<String> {
    const MOST: f64 = 0.75;
    let (counted, cohort) = (ranked.counted(), &ranked.facts.cohort);
    let predicate = &counted.catalog.predicates[repair.predicate as usize];
    let event = if repair.change == Change::Falsify { predicate.holds } else { predicate.reached };
    let (reached, all) = (counted.split(event, cohort).failing, cohort.all.failing);
    (reached < MOST * all)
        .then(|| format!("it applies to only {reached:.0} of the {all:.0} failing runs"))
}

/// Why a line is in the reading list, as a clause.
pub fn reason(ranked: &RankedBug, line: &ScoredLine) -> String {
    /// Below this share of the best, a predicate or a dependence is not the reason.
    const TELLING: f64 = 0.02;
    let counted = ranked.counted();
    if let Some(repair) = line.repair.filter(Repair::is_flawless) {
        let Trial { cured, skipped_work, .. } = repair.trial;
        let inputs = if cured == 1 { "input" } else { "inputs" };
        let how = if skipped_work * 2 > cured { ", by skipping their work" } else { "" };
        let change = describe_repair(counted, repair);
        let but = limited_reach(ranked, repair).map_or(String::new(), |it| format!(", but {it}"));
        return format!("{change} cures {cured} of {cured} failing {inputs}{how}{but}");
    }
    let feeding = line.feeder.map_or(0.0, |(_, weight)| weight);
    match (line.predicate, line.feeder) {
        (Some((condition, score)), _) if score >= TELLING && score >= feeding / 4.0 => {
            format!("`{}` holds here", counted.text(condition))
        }
        _ if ranked.facts.stacks.crashes_at(line.line) > 0.0 => "the crash".into(),
        _ if ranked.facts.stacks.part_in(Stack::Release, line.line) > 0.0 => {
            "frees the memory".into()
        }
        _ if ranked.facts.stacks.part_in(Stack::Allocation, line.line) > 0.0 => {
            "allocates the memory".into()
        }
        (_, Some((step, weight))) if weight >= TELLING => describe_step(counted, step),
        _ => "runs in the failures".into(),
    }
}
