//! Running, exploring, ranking and forcing, within one budget.

use std::time::Instant;

use culprit_analyzer::report::Findings;
use culprit_analyzer::{Request, find, plan_experiments};

use super::context::Context;
use super::forcing::{LEADING, force};
use super::gathering::gather;
use super::impasse::Impasse;
use crate::Target;

/// The share of the budget by which forcing must be over, less the time of the last ranking.
const FORCING: f64 = 0.96;

pub(super) fn diagnose(
    context: &Context,
    target: &Target,
    request: &Request,
) -> Result<Findings, Impasse> {
    let mut warnings = Vec::new();
    let (selection, exploration) = gather(context, target, &mut warnings)?;

    if context.stop().interrupted() {
        warnings.push(
            "Interrupted: this report rests on the runs so far, which are stored. \
             `culprit confirm` tests it."
                .into(),
        );
    } else {
        let began = Instant::now();
        let snapshot = context.store.snapshot(&selection)?;
        let plans = plan_experiments(&snapshot, &request.options, LEADING)?;
        let last_ranking = began.elapsed().mul_f64(1.5);
        let deadline = context.started + context.share_of_budget(FORCING) - last_ranking;
        let stop = context.stop().with_deadline(deadline);
        warnings.extend(force(context, &snapshot, &plans, &[], stop)?);
    }
    let mut findings = find(&context.store.snapshot(&selection)?, request)?;
    // Exploring and forcing may have met the same denial.
    warnings.dedup();
    findings.report.warnings.extend(warnings);
    findings.report.neighbours = exploration.neighbours;
    Ok(findings)
}
