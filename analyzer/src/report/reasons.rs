//! Why each line is in the reading list.

use culprit_store::{Change, Trial};

use crate::bugs::crash_stacks::Stack;
use crate::report::findings::Findings;
use crate::report::phrases::{describe_edit, describe_repair, describe_step};
use crate::runs::repair::Repair;
use crate::score::lines::ScoredLine;
use crate::score::ranked_bug::RankedBug;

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
    let cures = |cured| {
        format!("cures {cured} of {cured} failing input{}", if cured == 1 { "" } else { "s" })
    };
    if let Some(edit) = &line.edit {
        return format!("{} {}", describe_edit(&edit.cure), cures(edit.cure.trial.cured));
    }
    if let Some(repair) = line.repair.filter(Repair::is_flawless) {
        let Trial { cured, skipped_work, .. } = repair.trial;
        let how = if skipped_work * 2 > cured { ", by skipping their work" } else { "" };
        let change = describe_repair(counted, repair);
        let but = limited_reach(ranked, repair).map_or(String::new(), |it| format!(", but {it}"));
        return format!("{change} {}{how}{but}", cures(cured));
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

/// What the line did replaces what the counts guess of it. An experiment's result stays beside that.
pub fn take_from_chains(findings: &mut Findings, ranked_bugs: &[RankedBug]) {
    for (bug, (account, ranked)) in findings.accounts.iter_mut().zip(ranked_bugs).enumerate() {
        for (line, scored) in account.lines.iter_mut().zip(&ranked.lines) {
            let mut steps = account.steps.iter();
            let Some(step) = steps.find(|it| it.location.is_same_line(&line.location)) else {
                continue;
            };
            let reason =
                match scored.edit.is_some() || scored.repair.is_some_and(|it| it.is_flawless()) {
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
