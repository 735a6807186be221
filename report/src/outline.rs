//! Chooses the few steps of a chain that a short report has room for.

use culprit_analyzer::trace::{Step, Via};

use crate::answer::Answer;

/// The indices of at most `most` steps, in the order in which they happened.
///
/// The failure and the headline come first, then the way from one to the other, then the next two
/// places, then where the values came from. Tests that were merely passed on the way are left out.
pub fn outline(answer: &Answer, most: usize) -> Vec<usize> {
    let steps = &answer.account.steps;
    if steps.is_empty() {
        return Vec::new();
    }
    let step_of = |rank: usize| {
        let line = &answer.account.lines.get(rank)?.location;
        steps.iter().position(|step| step.location.is_same_line(line))
    };
    let headline = step_of(0).unwrap_or(0);
    let way = way_to_failure(steps, headline);
    let mut wanted = vec![0, headline];
    // From both ends, since the middle of a long way tells least.
    wanted.extend(
        (0..way.len())
            .map(|turn| way[if turn % 2 == 0 { turn / 2 } else { way.len() - 1 - turn / 2 }]),
    );
    wanted.extend((0..steps.len()).filter(|index| steps[*index].via == Via::Freed).take(1));
    wanted.extend(sources(steps, 0).take(1));
    wanted.extend([1, 2].into_iter().filter_map(step_of));
    let mut next = 0;
    while let Some(&step) = wanted.get(next) {
        let new: Vec<_> = sources(steps, step).filter(|it| !wanted.contains(it)).collect();
        wanted.extend(new);
        next += 1;
    }
    let mut chosen = Vec::new();
    for index in wanted {
        if chosen.len() < most && !chosen.contains(&index) {
            chosen.push(index);
        }
    }
    chosen.sort_unstable_by(|a, b| b.cmp(a));
    chosen
}

/// The steps between one and the failure.
fn way_to_failure(steps: &[Step], from: usize) -> Vec<usize> {
    let fed = |index: &usize| {
        steps[*index].feeds.first().copied().filter(|fed| (1..*index).contains(fed))
    };
    std::iter::successors(fed(&from), fed).collect()
}

/// The steps that gave one its values.
fn sources(steps: &[Step], of: usize) -> impl Iterator<Item = usize> {
    let gives = move |step: &Step| {
        step.feeds.contains(&of) && matches!(step.via, Via::Value | Via::Address | Via::Freed)
    };
    (0..steps.len()).filter(move |index| gives(&steps[*index]))
}
