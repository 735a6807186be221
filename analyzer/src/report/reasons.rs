//! Gives a line that is on a chain the reason that the trace has for it.

use culprit_store::Location;

use crate::report::findings::Findings;
use crate::score::ranked_bug::RankedBug;

/// What the line did replaces what the counts guess of it. An experiment's result stays beside that.
pub fn take_from_chains(findings: &mut Findings, ranked_bugs: &[RankedBug]) {
    let is_same_line = |a: &Location, b: &Location| (a.line, &a.file) == (b.line, &b.file);
    for (bug, (account, ranked)) in findings.accounts.iter_mut().zip(ranked_bugs).enumerate() {
        for (line, scored) in account.lines.iter_mut().zip(&ranked.lines) {
            let mut steps = account.steps.iter();
            let Some(step) = steps.find(|it| is_same_line(&it.location, &line.location)) else {
                continue;
            };
            let reason = match scored.repair.is_some_and(|repair| repair.is_flawless()) {
                true => format!("{}; {}", step.deed, line.reason),
                false => step.deed.clone(),
            };
            let merged = findings.report.lines.iter_mut();
            merged
                .filter(|it| {
                    it.bug == bug && it.location == line.location && it.reason == line.reason
                })
                .for_each(|it| it.reason.clone_from(&reason));
            line.reason = reason;
        }
    }
}
