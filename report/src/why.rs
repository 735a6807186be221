//! The one sentence on why a line is the one to look at.

use culprit_analyzer::report::RankedPredicate;
use culprit_analyzer::trace::{Step, Via};

use crate::answer::{Answer, is_test};
use crate::wording::{count, place, sentence};

/// What the line did to the failure if it is on the chain, and what sets it apart in the counts.
pub fn of_headline(answer: &Answer) -> Option<String> {
    clause(answer).as_deref().map(sentence)
}

fn clause(answer: &Answer) -> Option<String> {
    let headline = answer.headline()?;
    let (location, reason) = (&headline.location, &headline.reason);
    let leading = answer.condition_at(location).filter(|it| it.id == answer.bug.predicates[0]);
    let clause = match (answer.headline_step(), answer.condition_at(location)) {
        (Some(step), _) => traced(answer, step),
        (None, Some(own)) if answer.step_at(location).is_some() => {
            format!("`{}` holds here", own.text)
        }
        (None, _) => reason.clone(),
    };
    let Some(leading) = leading else { return Some(clause) };
    // The condition would otherwise be spelt out twice, and the chain says where it leads.
    if answer.headline_step().is_some_and(|step| step.via == Via::Condition && is_test(step)) {
        return Some(holds(answer, leading));
    }
    Some(match clause.strip_prefix(&format!("`{}` holds", leading.text)) {
        Some(" here") => format!("{clause}, {}", tally(answer)),
        Some(_) => clause,
        None => format!("{clause}; {}", holds(answer, leading)),
    })
}

fn holds(answer: &Answer, leading: &RankedPredicate) -> String {
    format!("`{}` holds {}", leading.text, tally(answer))
}

fn tally(answer: &Answer) -> String {
    let counts = answer.bug.counts;
    format!(
        "in {} of {} and {} of {} passing",
        counts.true_failing,
        count(answer.bug.failing, "failing run"),
        counts.true_passing,
        answer.report.runs.passing
    )
}

fn traced(answer: &Answer, step: &Step) -> String {
    let steps = &answer.account.steps;
    let failure = format!("the failure at {}", place(&steps[0].location));
    let fed = step.feeds.first().filter(|fed| **fed != 0).and_then(|fed| steps.get(*fed));
    let next = fed.map_or(failure.clone(), |it| place(&it.location));
    let deed = gist(&step.deed);
    match step.via {
        Via::Failure => format!("it fails here: {}", step.deed),
        Via::Freed => format!("{deed}, and {next} uses it afterwards"),
        Via::Skipped => format!("{deed}, so a write is skipped and an old value reaches {next}"),
        Via::Condition => format!("{deed}, which leads to {next}"),
        _ => format!("{deed}, and that reaches {failure}"),
    }
}

/// A step's sentence without its operands and its further clauses, which the chain gives.
fn gist(deed: &str) -> &str {
    let is_outside_code = |at: &usize| deed[..*at].matches('`').count().is_multiple_of(2);
    let ends = [" (", ", ", "; ", ": "].into_iter().flat_map(|end| deed.match_indices(end));
    &deed[..ends.map(|(at, _)| at).filter(is_outside_code).min().unwrap_or(deed.len())]
}
