//! What forcing should try, and on which runs.

use culprit_format::control::Force;
use culprit_format::sites::PredicateId;
use culprit_store::{Change, Run, UnitId};

use crate::plan::forces::{forces, pattern};
use crate::plan::repairs;
use crate::runs::counted::Condition;
use crate::runs::endings::input_length;
use crate::score::ranked_bug::RankedBug;

/// One bug's failures, and the predicates to force on them.
#[derive(Clone, Debug)]
pub struct Plan {
    /// Smallest input first.
    pub failures: Vec<Run>,
    /// The most promising first.
    pub experiments: Vec<Experiment>,
}

/// One predicate to force, or one repair to try at its site.
#[derive(Clone, Debug)]
pub struct Experiment {
    /// The predicate.
    pub predicate: PredicateId,
    /// The repair, if it is one.
    pub change: Option<Change>,
    /// For a value, the key from which it holds.
    pub threshold: Option<u64>,
    /// What makes it false or repairs it, or why nothing can.
    pub forces: Result<Vec<Force>, &'static str>,
    /// The outcomes in which it holds, each numbered within its unit.
    pub outcomes: Vec<(UnitId, u32)>,
    /// The failures in which it held: indices into [`Plan::failures`].
    pub held_in: Vec<usize>,
    /// Whether it is the equal case of an ordering.
    pub is_boundary: bool,
    /// Always false: the runner tells a gate by what the cured run leaves undone.
    pub counts_arguments: bool,
}

/// Repairs wait for this many predicates, and then go a line for each predicate.
const HEAD_START: usize = 5;
/// On the corpus's real crashes, no repair further down has brought the fault into the first three.
const TELLING_LINES: usize = 12;

impl Plan {
    /// Takes out the experiments on lower lines and predicates, which seldom change the answer.
    pub fn split_off_less_telling(&mut self) -> Self {
        let verdicts = self.experiments.iter().enumerate().filter(|(_, it)| it.change.is_none());
        let first = verdicts.map(|(at, _)| at).nth(HEAD_START + TELLING_LINES);
        let experiments = self.experiments.split_off(first.unwrap_or(self.experiments.len()));
        Self { failures: self.failures.clone(), experiments }
    }
}

/// Plans to force `conditions`, and to try the repairs of so many of the leading lines.
pub fn plan(ranked: &RankedBug, conditions: impl Iterator<Item = Condition>, lines: usize) -> Plan {
    let counted = ranked.counted();
    let run = |failure: usize| &counted.endings.failures[failure].record.run;
    let mut failures: Vec<usize> = ranked.facts.cohort.members.iter().collect();
    failures.sort_by_key(|&failure| input_length(run(failure)));

    let verdicts = conditions.enumerate().map(|(turn, condition)| (turn, condition, None));
    let repairs =
        repairs::candidates(ranked, lines).into_iter().map(|(turn, predicate, change)| {
            (HEAD_START + turn, Condition { predicate, threshold: None }, Some(change))
        });
    let mut turns: Vec<_> = verdicts.chain(repairs).collect();
    turns.sort_by_key(|&(turn, ..)| turn);
    let experiments = turns
        .into_iter()
        .map(|(_, condition, change)| experiment(ranked, &failures, condition, change))
        .filter(|experiment| experiment.change.is_none() || experiment.forces.is_ok());
    Plan {
        experiments: experiments.collect(),
        failures: failures.iter().map(|&failure| run(failure).clone()).collect(),
    }
}

fn experiment(
    ranked: &RankedBug,
    failures: &[usize],
    condition: Condition,
    change: Option<Change>,
) -> Experiment {
    let counted = ranked.counted();
    let held = counted.failures_where(condition);
    let site = counted.catalog.site_of(condition.predicate);
    let predicate = &counted.catalog.predicates[condition.predicate as usize].table;
    let outcomes = match change {
        Some(Change::Invert) => site.inverted_outcomes(),
        _ => &predicate.outcomes,
    };
    let numbered = site
        .forcible_copies
        .iter()
        .flat_map(|copy| outcomes.iter().map(|outcome| (copy.unit, copy.first_outcome + outcome)));
    Experiment {
        predicate: predicate.id,
        change,
        threshold: condition.threshold.map(|key| counted.orient(condition.predicate, key)),
        forces: pattern(counted, condition, change).and_then(|it| forces(site, outcomes, it)),
        outcomes: numbered.collect(),
        held_in: (0..failures.len()).filter(|&index| held.contains(failures[index])).collect(),
        is_boundary: site.is_boundary(predicate) && change != Some(Change::Invert),
        counts_arguments: false,
    }
}
