//! Which of the user's own files and tests show which bug, and what became of the rest.

use std::collections::{BTreeMap, BTreeSet};

use culprit_store::{
    Bits, Ending, Judgement, Origin, Outcome, Record, Result, Run, RunId, Snapshot, signal_name,
};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::report::findings::OtherCases;
use crate::runs::counted::{Condition, CountedRuns};
use crate::runs::endings::input_length;
use crate::runs::signature::Signature;
use crate::score::ranked_bug::RankedBug;

/// The runs that are known by a case or a test. A plain run in the field has only its program's name.
pub struct Cases<'a> {
    snapshot: &'a Snapshot,
    all: Vec<Case>,
}

pub struct Case {
    pub run: Run,
    pub outcome: Outcome,
    part: usize,
    index: usize,
}

impl Case {
    pub fn is_own(&self) -> bool {
        self.run.origin != Origin::Explored
    }
}

impl<'a> Cases<'a> {
    pub fn read(snapshot: &'a Snapshot) -> Result<Self> {
        let of_part = |(part, stored): (usize, &culprit_store::Part)| {
            let runs = stored.runs()?;
            let has_tests = runs.iter().any(|run| matches!(run.ending, Ending::Marked { .. }));
            let case = |(index, run): (usize, Run)| {
                let outcome = snapshot.rule().judge(&run);
                (has_tests || run.origin != Origin::Field).then_some(Case {
                    run,
                    outcome,
                    part,
                    index,
                })
            };
            Ok(runs.into_iter().enumerate().filter_map(case).collect())
        };
        let parts: Vec<Vec<Case>> =
            snapshot.parts().par_iter().enumerate().map(of_part).collect::<Result<_>>()?;
        Ok(Self { snapshot, all: parts.into_iter().flatten().collect() })
    }

    pub fn with(&self, outcome: Outcome) -> impl Iterator<Item = &Case> {
        self.all.iter().filter(move |case| case.outcome == outcome)
    }

    pub fn has_made_up(&self) -> bool {
        !self.all.iter().all(Case::is_own)
    }

    /// Hands `each` the record of every one of `cases`, in no particular order.
    pub fn records(&self, cases: &[&Case], mut each: impl FnMut(Record)) -> Result<()> {
        let parts = self.snapshot.parts();
        let mut wanted = BTreeMap::new();
        for case in cases {
            let empty = || Bits::empty(parts[case.part].run_count());
            wanted.entry(case.part).or_insert_with(empty).insert(case.index);
        }
        for (part, wanted) in wanted {
            parts[part].records(&wanted)?.into_iter().for_each(&mut each);
        }
        Ok(())
    }

    /// Each bug's own runs, one for a name and smallest first; and the cases that are left.
    pub fn divide(&self, ranked_bugs: &[RankedBug]) -> Result<(Vec<Vec<&Run>>, OtherCases)> {
        let own = |outcome| self.with(outcome).filter(|case| case.is_own());
        let mut failing: Vec<_> = own(Outcome::Failing).collect();
        failing.sort_by_key(|case| (input_length(&case.run), &case.run.name));
        let bug_of = self.assign(&failing, ranked_bugs)?;

        let (mut inputs, mut others) = (vec![Vec::new(); ranked_bugs.len()], OtherCases::default());
        let mut listed = FxHashSet::default();
        for Case { run, .. } in &failing {
            let bug = bug_of.get(&run.id).copied();
            match bug {
                _ if !listed.insert((&run.name, bug)) => {}
                Some(bug) => inputs[bug].push(run),
                None => others.unassigned.push(run.name.clone()),
            }
        }
        let mut named: FxHashSet<_> = failing.iter().map(|case| &case.run.name).collect();
        let mut passing: Vec<_> = own(Outcome::Passing)
            .map(|case| &case.run.name)
            .filter(|it| named.insert(it))
            .collect();
        passing.par_sort_unstable();
        others.passing_count = passing.len();
        others.passing = passing.into_iter().take(OtherCases::MOST_NAMED).cloned().collect();

        let excluded: Vec<_> =
            own(Outcome::Excluded).filter(|it| named.insert(&it.run.name)).collect();
        if !excluded.is_empty() {
            let notes = self.snapshot.notes()?;
            let explained = |Case { run, .. }: &Case| {
                let noted = notes.of(run.id).and_then(|note| note.reason.clone());
                (run.name.clone(), noted.unwrap_or_else(|| why_excluded(run)))
            };
            others.excluded = excluded.into_iter().map(explained).collect();
            others.excluded.sort();
        }
        Ok((inputs, others))
    }

    /// Only some failures were studied. Another belongs to the bug that fails as it does or, of
    /// several, to the one whose leading condition held in it.
    fn assign(&self, failing: &[&Case], bugs: &[RankedBug]) -> Result<FxHashMap<RunId, usize>> {
        let mut bug_of = FxHashMap::default();
        let mut alike: BTreeMap<&Signature, BTreeSet<usize>> = BTreeMap::new();
        for (bug, ranked) in bugs.iter().enumerate() {
            for index in ranked.facts.cohort.members.iter() {
                let failure = &ranked.counted().endings.failures[index];
                bug_of.insert(failure.record.run.id, bug);
                alike.entry(&failure.signature).or_default().insert(bug);
            }
        }
        let candidates = |run: &Run| alike.get(&Signature::of(run)).into_iter().flatten().copied();
        let mut unsettled = Vec::new();
        for &case in failing {
            match only(candidates(&case.run)) {
                _ if bug_of.contains_key(&case.run.id) => {}
                Some(bug) => drop(bug_of.insert(case.run.id, bug)),
                None => unsettled.push(case),
            }
        }
        self.records(&unsettled, |record| {
            let explains = |bug: &usize| {
                let leading = bugs[*bug].predicates.first();
                leading.is_some_and(|it| holds(bugs[*bug].counted(), it.condition(), &record))
            };
            let bug = only(candidates(&record.run).filter(explains));
            bug_of.extend(bug.map(|bug| (record.run.id, bug)));
        })?;
        Ok(bug_of)
    }
}

fn only(mut bugs: impl Iterator<Item = usize>) -> Option<usize> {
    bugs.next().filter(|_| bugs.next().is_none())
}

fn holds(counted: &CountedRuns, condition: Condition, record: &Record) -> bool {
    let (catalog, predicate) = (&counted.catalog, condition.predicate);
    let Some(threshold) = condition.threshold else {
        let wanted = &catalog.events[catalog.predicates[predicate as usize].holds as usize];
        return record.units.iter().any(|unit| {
            let atoms = catalog.atoms_of(unit.unit);
            unit.outcomes.iter().any(|&outcome| wanted.contains(&atoms[outcome as usize]))
        });
    };
    let atom = catalog.site_of(predicate).first_atom;
    record.units.iter().any(|unit| {
        let atoms = catalog.atoms_of(unit.unit);
        let values = unit.values.iter().filter(|value| atoms[value.outcome as usize] == atom);
        let mut ends = values.flat_map(|value| [value.least, value.greatest]);
        ends.any(|key| counted.orient(predicate, key) >= threshold)
    })
}

fn why_excluded(run: &Run) -> String {
    match (run.ending, run.judgement) {
        (Ending::Timeout, _) => "timed out".into(),
        (Ending::Killed(signal), _) => format!("killed by {}", signal_name(signal)),
        (_, Some(Judgement::Skipped)) => "skipped".into(),
        _ => "never finished".into(),
    }
}
