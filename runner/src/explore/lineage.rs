//! The search around one failure: the variants worth mutating, and which runs are worth keeping.

use culprit_analyzer::Signature;
use culprit_store::{Input, Record};
use rustc_hash::FxHashSet;

use super::frontier::{Frontier, behaviour};
use super::mutate::Dice;
use super::variant::Variant;

/// Past so many runs that teach nothing new, ever fewer of them are kept.
const PLENTY_FAILING: f64 = 120.0;
const PLENTY_PASSING: f64 = 400.0;
/// The share of mutants made from a failing variant, and from one of the two that matter most.
const FROM_FAILING: f64 = 0.75;
const FROM_SMALLEST: f64 = 0.25;
const FROM_ORIGINAL: f64 = 0.1;

pub struct Lineage {
    pub signature: Signature,
    /// The user's input, whose file name mutants go by.
    pub namesake: Option<Input>,
    pub original: Variant,
    pub smallest: Variant,
    /// Held back from the store until the end, when its input gets a file. `None` for a user's case.
    pub smallest_record: Option<Record>,
    pub nearest_passing: Option<(Variant, Record)>,
    failing: Vec<Variant>,
    passing: Vec<Variant>,
    frontier: Frontier,
    behaviours: FxHashSet<(bool, u64)>,
    /// How many failing and passing runs were new without teaching anything.
    ordinary: [f64; 2],
    /// A running median of passing runs' closeness.
    usual_closeness: f64,
}

/// What a run is good for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Worth {
    /// It changes what leads.
    Teaches,
    /// It adds to the counts.
    Counts,
    Nothing,
}

impl Lineage {
    pub fn new(original: Variant, namesake: Option<Input>, failure: &Record) -> Self {
        Self {
            signature: Signature::of(&failure.run),
            namesake,
            smallest: original.clone(),
            failing: vec![original.clone()],
            original,
            smallest_record: None,
            nearest_passing: None,
            passing: Vec::new(),
            frontier: Frontier::new(failure),
            behaviours: [(true, behaviour(failure))].into_iter().collect(),
            ordinary: [0.0; 2],
            usual_closeness: 0.0,
        }
    }

    pub fn parent(&self, dice: &mut Dice) -> &Variant {
        if !self.passing.is_empty() && !dice.chance(FROM_FAILING) {
            recent(&self.passing, dice)
        } else if dice.chance(FROM_SMALLEST) {
            &self.smallest
        } else if dice.chance(FROM_ORIGINAL) {
            &self.original
        } else {
            recent(&self.failing, dice)
        }
    }

    pub fn add_failing(&mut self, variant: &Variant, record: &Record, dice: &mut Dice) -> Worth {
        let is_new = self.behaviours.insert((true, behaviour(record)));
        if self.frontier.add_failing(record) {
            self.failing.push(variant.clone());
            return Worth::Teaches;
        }
        if is_new && admit(&mut self.ordinary[0], PLENTY_FAILING, dice) {
            self.failing.push(variant.clone());
            return Worth::Counts;
        }
        Worth::Nothing
    }

    pub fn add_passing(&mut self, variant: &Variant, record: &Record, dice: &mut Dice) -> Worth {
        let likeness = self.frontier.compare(record);
        let is_new = self.behaviours.insert((false, behaviour(record)));
        let is_close = likeness.closeness >= self.usual_closeness;
        if is_new {
            self.usual_closeness += if is_close { 0.005 } else { -0.005 };
        }
        let worth = if likeness.catches_up && is_new {
            Worth::Teaches
        } else if is_new && is_close && admit(&mut self.ordinary[1], PLENTY_PASSING, dice) {
            Worth::Counts
        } else {
            Worth::Nothing
        };
        if worth != Worth::Nothing || likeness.catches_up {
            self.consider_nearest(variant, record, likeness.closeness);
        }
        if worth != Worth::Nothing {
            self.frontier.add_passing(record);
            self.passing.push(variant.clone());
        }
        worth
    }

    /// The nearest passing variant behaves most like the failures, then looks most like the smallest.
    fn consider_nearest(&mut self, variant: &Variant, record: &Record, closeness: f64) {
        let nearer = self.nearest_passing.as_ref().is_none_or(|(best, best_record)| {
            let theirs = self.frontier.compare(best_record).closeness;
            let difference = |other: &Variant| other.size().abs_diff(self.smallest.size());
            closeness > theirs || (closeness == theirs && difference(variant) < difference(best))
        });
        if nearer {
            self.nearest_passing = Some((variant.clone(), record.clone()));
        }
    }
}

/// Keeps the first `plenty` runs and then ever fewer, so that late ones still get in.
fn admit(seen: &mut f64, plenty: f64, dice: &mut Dice) -> bool {
    *seen += 1.0;
    dice.chance(plenty / *seen)
}

/// One of the variants: the later, and so further evolved, of two, unless it has grown much larger.
fn recent<'a>(variants: &'a [Variant], dice: &mut Dice) -> &'a Variant {
    let (a, b) = (dice.below(variants.len()), dice.below(variants.len()));
    let (earlier, later) = (&variants[a.min(b)], &variants[a.max(b)]);
    if later.size() > earlier.size() * 2 { earlier } else { later }
}
