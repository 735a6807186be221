//! Shares the blame for a failure among the events that it depends on.
//!
//! The failure starts with all of it, and each event hands what it has to its parents, mostly to
//! those that a passing run did not have. Unlike a distance, blame does not fade along a chain of
//! copies, so it reaches the compiler behind an interpreter.

use fixedbitset::FixedBitSet;

use super::events::{EventId, Link};
use super::history::Trace;
use super::question::{Focus, Start};

// A parent's claim.
const VALUE: f32 = 1.0;
const EXTENT: f32 = 0.5;
const ADDRESS: f32 = 0.2;
const BRANCH: f32 = 0.3;
const CALL: f32 = 0.1;
/// What is left of it if a passing run had that event too.
const SHARED: f32 = 0.1;
/// Less blame than this is not handed on.
const LEAST: f32 = 1e-12;

/// For each event up to the start. `unshared` is empty if there is no passing run.
pub fn blame(trace: &Trace, start: &Start, unshared: &FixedBitSet) -> Vec<f32> {
    let leads = || start.leads.iter().map(|(lead, _)| *lead).chain([start.event]);
    let mut blame = vec![0.0; leads().max().unwrap_or(0) as usize + 1];
    start.shares().into_iter().for_each(|(event, share)| blame[event as usize] += share);
    let mut claims: Vec<(EventId, f32)> = Vec::new();
    for id in (1..blame.len() as EventId).rev() {
        let own = blame[id as usize];
        if own < LEAST {
            continue;
        }
        let (event, focus) = (trace.events.get(id), (id == start.event).then_some(start.focus));
        let operands = trace.events.parents(id).map(|(parent, link)| {
            let claim = match (link, focus) {
                (_, Some(Focus::Operand(operand))) => f32::from(operand == parent),
                (Link::Neighbour, _) | (Link::Value, Some(Focus::Address)) => 0.0,
                (Link::Value, _) | (_, Some(Focus::Address)) => VALUE,
                (Link::Extent, _) => EXTENT,
                (Link::Address, _) => ADDRESS,
            };
            (parent, claim)
        });
        let branch = if focus == Some(Focus::Reaching) { VALUE } else { BRANCH };
        claims.clear();
        claims.extend(operands.chain([(event.branch, branch), (event.call, CALL)]));
        claims.retain(|(parent, claim)| *parent != 0 && *claim > 0.0);
        for (parent, claim) in &mut claims {
            *claim *= if unshared.contains(*parent as usize) { 1.0 } else { SHARED };
        }
        let total: f32 = claims.iter().map(|(_, claim)| claim).sum();
        claims.iter().for_each(|(parent, claim)| blame[*parent as usize] += own * claim / total);
    }
    blame
}
