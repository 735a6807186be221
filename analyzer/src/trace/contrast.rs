//! What passing runs also did.
//!
//! Runs are aligned by what their events did, not by when: an event is shared if a passing run has
//! one of the same point, called from the same place, with the same value. So a loop that turns
//! once more, or a longer input, puts nothing out of step.

use std::hash::BuildHasher;

use culprit_format::trace::table::{Action, Style};
use fixedbitset::FixedBitSet;
use rustc_hash::FxBuildHasher;

use super::code::PointId;
use super::counterparts::Counterparts;
use super::events::{Event, Nature};
use super::history::Trace;

/// Most events repeat others, so this keeps chance matches under one in a hundred.
const BITS_PER_EVENT: usize = 32;
const MAX_BITS: usize = 1 << 31;

/// The part of passing runs' traces that a comparison needs. It is far smaller than they are.
pub struct Contrast {
    /// One set of hashed [`Fact`]s for each run.
    facts: Vec<FixedBitSet>,
    executions: Vec<u32>,
    /// For each point that branches, whether it ever had a false and a true value.
    outcomes: Vec<[bool; 2]>,
    /// If the run is a good build's, of the same input: the points that differ from that build's.
    edited: Option<FixedBitSet>,
}

/// A point ran, under a call, with a value.
#[derive(Hash)]
struct Fact {
    point: PointId,
    call: PointId,
    value: u64,
}

impl Contrast {
    pub fn new(passing: Trace) -> Self {
        Self::renumbered(&passing, passing.code.points.len(), Some)
    }

    /// What another build did with the input on which `own` fails.
    pub fn of_good_build(good: Trace, own: &Trace) -> Self {
        let Counterparts { of_old, edited } = Counterparts::between(&good.code, &own.code);
        let contrast = Self::renumbered(&good, own.code.points.len(), |it| of_old[it as usize]);
        Self { edited: Some(edited), ..contrast }
    }

    /// `number` gives each of the run's points its place among the failing run's `points`.
    fn renumbered(
        passing: &Trace,
        points: usize,
        number: impl Fn(PointId) -> Option<PointId>,
    ) -> Self {
        let bits = (passing.event_count() as usize * BITS_PER_EVENT).next_power_of_two();
        let mut facts = FixedBitSet::with_capacity(bits.min(MAX_BITS));
        let (mut outcomes, mut executions) = (vec![[false; 2]; points], vec![0; points]);
        for (id, event) in passing.events.iter() {
            let Some(point) = number(event.point()) else { continue };
            executions[point as usize] = passing.executions[event.point() as usize];
            if let Some(fact) = Fact::of(passing, event).renumbered(&number) {
                facts.insert(fact.place_in(facts.len()));
            }
            if matches!(passing.action(id), Action::Branch) {
                outcomes[point as usize][usize::from(event.value != 0)] = true;
            }
        }
        Self { facts: vec![facts], executions, outcomes, edited: None }
    }

    pub(super) fn is_of_good_build(&self) -> bool {
        self.edited.is_some()
    }

    pub(super) fn is_edited(&self, point: PointId) -> bool {
        self.edited.as_ref().is_some_and(|edited| edited.contains(point as usize))
    }

    /// What either run did. One that loaded other code is left out.
    pub fn with(mut self, other: Self) -> Self {
        if self.executions.len() == other.executions.len() {
            self.facts.extend(other.facts);
            for (own, theirs) in self.executions.iter_mut().zip(other.executions) {
                *own = theirs.max(*own);
            }
            for (own, theirs) in self.outcomes.iter_mut().zip(other.outcomes) {
                *own = [own[0] || theirs[0], own[1] || theirs[1]];
            }
        }
        self
    }

    /// Points are numbered alike only in runs that load the same code.
    pub(super) fn suits(&self, trace: &Trace) -> bool {
        self.executions.len() == trace.executions.len()
    }

    pub(super) fn shares(&self, trace: &Trace, event: &Event) -> bool {
        let fact = Fact::of(trace, event);
        self.facts.iter().any(|facts| facts.contains(fact.place_in(facts.len())))
    }

    pub(super) fn ran(&self, point: PointId) -> bool {
        self.executions[point as usize] > 0
    }

    /// Whether a branch goes a way that the passing runs, which came to it too, never took.
    pub(super) fn parts_at(&self, branch: &Event) -> bool {
        let outcomes = self.outcomes[branch.point() as usize];
        outcomes[usize::from(branch.value == 0)] && !outcomes[usize::from(branch.value != 0)]
    }
}

impl Fact {
    /// Addresses differ between runs that do the same, so only whether they are null counts.
    fn of(trace: &Trace, event: &Event) -> Self {
        let value = match trace.code.point(event.point()).listed.style {
            _ if event.nature() == Nature::Outside => 0,
            Style::Pointer | Style::Unknown => u64::from(event.value != 0),
            _ => event.value,
        };
        Self { point: event.point(), call: trace.events.get(event.call).point(), value }
    }

    fn renumbered(self, number: impl Fn(PointId) -> Option<PointId>) -> Option<Self> {
        // An event outside any call has point 0 as its caller in every build.
        let call = if self.call == 0 { 0 } else { number(self.call)? };
        Some(Self { point: number(self.point)?, call, ..self })
    }

    /// `bits` is a power of two.
    fn place_in(&self, bits: usize) -> usize {
        FxBuildHasher.hash_one(self) as usize & (bits - 1)
    }
}
