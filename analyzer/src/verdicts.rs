//! Matches stored forcing verdicts with the bugs that they were reached on.

use culprit_format::sites::PredicateId;
use culprit_store::{Finding, RunId, StoredVerdict};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::evidence::{Cohort, Evidence};
use crate::report::Verdict;

pub struct Verdicts<'a> {
    /// Oldest first.
    by_predicate: FxHashMap<PredicateId, Vec<&'a StoredVerdict>>,
}

impl<'a> Verdicts<'a> {
    pub fn new(stored: &'a [StoredVerdict]) -> Self {
        let mut by_predicate: FxHashMap<_, Vec<_>> = FxHashMap::default();
        stored
            .iter()
            .for_each(|verdict| by_predicate.entry(verdict.predicate).or_default().push(verdict));
        Self { by_predicate }
    }

    /// For each predicate, the verdict reached on most of this cohort's runs, or the latest.
    /// A run belongs to one build, so a verdict on another build never applies.
    pub fn on(&self, evidence: &Evidence, cohort: &Cohort) -> FxHashMap<u32, Verdict> {
        let runs: FxHashSet<RunId> = cohort
            .members
            .iter()
            .map(|failure| evidence.census.failures[failure].record.run.id)
            .collect();
        let shared = |verdict: &StoredVerdict| {
            verdict.failing_runs.iter().filter(|run| runs.contains(run)).count()
        };
        let applicable =
            evidence.catalog.predicates.iter().zip(0..).filter_map(|(predicate, index)| {
                let stored = self.by_predicate.get(&predicate.table.id)?;
                let best = stored
                    .iter()
                    .filter(|verdict| shared(verdict) > 0)
                    .max_by_key(|verdict| shared(verdict))?;
                let verdict = match &best.finding {
                    Finding::Cause => Verdict::Cause(best.trial),
                    Finding::Gate => Verdict::Gate(best.trial),
                    Finding::Bystander => Verdict::Bystander(best.trial),
                    Finding::Untested(why) => Verdict::Untested(Some(why.clone())),
                };
                Some((index, verdict))
            });
        applicable.collect()
    }
}
