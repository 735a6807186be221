//! Adds to each account what a reader acts on: inputs, an experiment, and what would help.

use culprit_store::{Result, Snapshot};

use crate::report::cases::Cases;
use crate::report::findings::Findings;
use crate::report::specimens::Collector;
use crate::report::{helps, reasons, tried_change};
use crate::score::ranked_bug::RankedBug;

/// So many bugs get a passing input to compare with, since finding one reads many.
const COMPARED_BUGS: usize = 20;

/// The accounts must have their lines and their traced cases.
pub fn add(findings: &mut Findings, ranked_bugs: &[RankedBug], snapshot: &Snapshot) -> Result<()> {
    if ranked_bugs.is_empty() {
        return Ok(());
    }
    reasons::take_from_chains(findings, ranked_bugs);
    let cases = Cases::read(snapshot)?;
    let (inputs, other_cases) = cases.divide(ranked_bugs)?;
    let collector = Collector::new(snapshot, &cases)?;
    let bugs = findings.accounts.iter_mut().zip(&findings.report.bugs).zip(ranked_bugs).zip(inputs);
    for (index, (((account, bug), ranked), own)) in bugs.enumerate() {
        let failures = &ranked.counted().endings.failures;
        let studied = || ranked.facts.cohort.members.iter().map(|index| &failures[index].record);
        let example = studied().find(|record| record.run.id == bug.example.run);
        let traced = account.traced.as_ref().and_then(|name| {
            let mut runs = own.iter().copied().chain(studied().map(|record| &record.run));
            runs.find(|run| run.name == *name)
        });
        let specimens = &mut account.specimens;
        specimens.own = own.first().map(|run| collector.failing(run));
        specimens.traced = traced.map(|run| collector.failing(run));
        if let Some(example) = example {
            let smallest = collector.failing(&example.run);
            if !bug.incidental && index < COMPARED_BUGS {
                specimens.nearest_passing = collector.nearest_passing(example, &smallest)?;
            }
            specimens.smallest = Some(smallest);
            account.helps = helps::wanted(&example.run, ranked, &cases, snapshot);
        }
        account.inputs = own.iter().map(|run| run.name.clone()).collect();
        account.experiment = tried_change::best(ranked, &account.lines);
    }
    findings.other_cases = other_cases;
    Ok(())
}
