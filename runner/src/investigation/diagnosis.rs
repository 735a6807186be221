//! Running, exploring, tracing, ranking and forcing, within one budget.

use culprit_analyzer::report::{Findings, Help};
use culprit_analyzer::{Request, Study, Wanted};

use super::context::Context;
use super::forcing::test;
use super::gathering::gather;
use super::impasse::Impasse;
use crate::Target;

/// Fewer than `confirm` takes: on the corpus, experiments further down move no fault up the list.
const LEADING: Wanted = Wanted::Leading(40);
/// Until this share of the budget, even experiments that seldom move the first lines are worth a try.
const PATIENT: f64 = 0.27;

pub(super) fn diagnose(
    context: &Context,
    target: &Target,
    request: &Request,
) -> Result<Findings, Impasse> {
    let mut warnings = Vec::new();
    let (selection, exploration) = gather(context, target, &mut warnings)?;
    let snapshot = context.store.snapshot(&selection)?;
    let study = Study::new(&snapshot, request)?;
    let mut findings = if context.stop().interrupted() {
        warnings.push(
            "Interrupted: this report rests on the runs so far, which are stored. \
             `culprit confirm` tests it."
                .into(),
        );
        study.findings()?
    } else {
        // A number of runs is given so that the answer does not depend on the time.
        let patient = context.settings.runs.is_none().then_some(PATIENT);
        let mut findings = test(context, &snapshot, &study, (LEADING, patient), &[])?;
        // Whatever could be explored or tried has been.
        for account in &mut findings.accounts {
            account.helps.retain(|help| ![Help::Exploring, Help::Experiments].contains(help));
        }
        findings
    };
    // Exploring and forcing may have met the same denial.
    warnings.retain(|warning| !findings.report.warnings.contains(warning));
    findings.report.warnings.extend(warnings);
    findings.report.neighbours = exploration.neighbours;
    Ok(findings)
}
