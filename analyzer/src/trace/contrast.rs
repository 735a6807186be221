//! What a passing run also did.
//!
//! Two runs are aligned by what their events did, not by when: an event is shared if the other run
//! has one of the same point, called from the same place, with the same value. So a loop that turns
//! once more, or a longer input, puts nothing out of step.

use std::hash::BuildHasher;

use culprit_format::trace::table::{Action, Style};
use fixedbitset::FixedBitSet;
use rustc_hash::FxBuildHasher;

use super::code::PointId;
use super::events::{Event, Nature};
use super::history::Trace;

/// Keeps chance matches under one in fifty.
const BITS_PER_EVENT: usize = 64;
const MAX_BITS: usize = 1 << 31;

/// The part of a passing run's trace that a comparison needs. It is far smaller than the trace.
pub struct Contrast {
    signatures: FixedBitSet,
    executions: Vec<u32>,
    /// For each point that branches, whether it ever had a false and a true value.
    outcomes: Vec<[bool; 2]>,
}

impl Contrast {
    pub fn new(passing: Trace) -> Self {
        let bits = (passing.event_count() as usize * BITS_PER_EVENT).next_power_of_two();
        let mut signatures = FixedBitSet::with_capacity(bits.min(MAX_BITS));
        let mut outcomes = vec![[false; 2]; passing.code.points.len()];
        for (id, event) in passing.events.iter() {
            signatures.insert(signature(&passing, event) % signatures.len());
            if matches!(passing.action(id), Action::Branch) {
                outcomes[event.point() as usize][usize::from(event.value != 0)] = true;
            }
        }
        Self { signatures, executions: passing.executions, outcomes }
    }

    /// Points are numbered alike only in runs that load the same code.
    pub(super) fn suits(&self, trace: &Trace) -> bool {
        self.executions.len() == trace.executions.len()
    }

    pub(super) fn shares(&self, trace: &Trace, event: &Event) -> bool {
        self.signatures.contains(signature(trace, event) % self.signatures.len())
    }

    pub(super) fn ran(&self, point: PointId) -> bool {
        self.executions[point as usize] > 0
    }

    /// Whether a branch goes a way that the passing run, which came to it too, never took.
    pub(super) fn parts_at(&self, branch: &Event) -> bool {
        let outcomes = self.outcomes[branch.point() as usize];
        outcomes[usize::from(branch.value == 0)] && !outcomes[usize::from(branch.value != 0)]
    }
}

/// Addresses differ between runs that do the same, so only whether they are null counts.
fn signature(trace: &Trace, event: &Event) -> usize {
    let listed = &trace.code.point(event.point()).listed;
    let value = match listed.style {
        _ if event.nature() == Nature::Outside => 0,
        Style::Pointer | Style::Unknown => u64::from(event.value != 0),
        _ => event.value,
    };
    let caller = trace.events.get(event.call).point();
    FxBuildHasher.hash_one((event.point(), caller, value)) as usize
}
