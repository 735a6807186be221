//! Matches stored verdicts, repairs and edits with the bugs that they were reached on.

use culprit_format::sites::PredicateId;
use culprit_store::{Change, Finding, RunId, Signs, StoredEdits, StoredVerdict};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::program::catalog::Line;
use crate::runs::counted::{Cohort, CountedRuns};
use crate::runs::edit::Edit;
use crate::runs::repair::Repair;
use crate::runs::verdict::Verdict;

pub struct StoredExperiments<'a> {
    /// Oldest first.
    by_predicate: FxHashMap<PredicateId, Vec<&'a Signed>>,
    edits: &'a [StoredEdits],
}

type Signed = (StoredVerdict, Option<Signs>);

impl<'a> StoredExperiments<'a> {
    pub fn new(stored: &'a [Signed], edits: &'a [StoredEdits]) -> Self {
        let mut by_predicate: FxHashMap<_, Vec<_>> = FxHashMap::default();
        stored.iter().for_each(|it| by_predicate.entry(it.0.predicate).or_default().push(it));
        Self { by_predicate, edits }
    }

    /// The edits that cured any of this cohort's runs, each as it was last tried. A round may have
    /// been cut short, so earlier ones count too.
    pub fn edits_on(&self, counted: &CountedRuns, cohort: &Cohort) -> Vec<Edit> {
        let (runs, mut seen) = (runs_of(counted, cohort), FxHashSet::default());
        let rounds = self.edits.iter().rev();
        let rounds = rounds.filter(|round| round.failing_runs.iter().any(|run| runs.contains(run)));
        let cures = rounds.flat_map(|round| &round.cures);
        let cures = cures.filter(|it| seen.insert((&it.file.absolute, it.line, &it.after)));
        let edits = cures.filter_map(|cure| {
            let line = Line { file: counted.catalog.pooled(&cure.file)?, number: cure.line };
            Some(Edit { line, cure: cure.clone() })
        });
        edits.collect()
    }

    /// The verdicts, by predicate, and the repairs. Of several answers to one question it takes
    /// the one reached on most of this cohort's runs, or the latest. A run belongs to one build,
    /// so an answer about another build never applies.
    pub fn on(
        &self,
        counted: &CountedRuns,
        cohort: &Cohort,
    ) -> (FxHashMap<u32, Verdict>, Vec<Repair>) {
        let runs = runs_of(counted, cohort);
        let (mut verdicts, mut repairs) = (FxHashMap::default(), Vec::new());
        for (entry, predicate) in counted.catalog.predicates.iter().zip(0..) {
            let mut best: FxHashMap<Option<Change>, (usize, &Signed)> = FxHashMap::default();
            for &signed in self.by_predicate.get(&entry.table.id).into_iter().flatten() {
                let stored = &signed.0;
                let shared = stored.failing_runs.iter().filter(|run| runs.contains(run)).count();
                if shared >= best.get(&stored.change()).map_or(1, |&(most, _)| most) {
                    best.insert(stored.change(), (shared, signed));
                }
            }
            for (_, &(ref stored, signs)) in best.into_values() {
                let trial = stored.trial;
                let verdict = match &stored.finding {
                    Finding::Cause => Verdict::Cause(trial),
                    Finding::Gate => Verdict::Gate(trial),
                    Finding::Bystander => Verdict::Bystander(trial),
                    Finding::Untested(why) => Verdict::Untested(Some(why.clone())),
                    &Finding::Repair(change) => {
                        repairs.push(Repair { predicate, trial, change, signs });
                        continue;
                    }
                };
                verdicts.insert(predicate, verdict);
            }
        }
        (verdicts, repairs)
    }
}

fn runs_of(counted: &CountedRuns, cohort: &Cohort) -> FxHashSet<RunId> {
    cohort.members.iter().map(|failure| counted.endings.failures[failure].record.run.id).collect()
}
