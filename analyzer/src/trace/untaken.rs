//! Where a branch would have led, had it gone another way.

use culprit_format::trace::table::{Node, Style};
use fixedbitset::FixedBitSet;

use super::events::EventId;
use super::history::Trace;

/// The nodes that can be reached `from` some, those included, through nodes that are `open`.
pub fn reach(nodes: &[Node], from: &[u32], open: impl Fn(u32) -> bool) -> FixedBitSet {
    let (mut reached, mut pending) = (FixedBitSet::with_capacity(nodes.len()), from.to_vec());
    while let Some(node) = pending.pop() {
        if open(node) && !reached.put(node as usize) {
            pending.extend(&nodes[node as usize].successors);
        }
    }
    reached
}

impl Trace {
    pub(super) fn nodes_of(&self, event: EventId) -> &[Node] {
        &self.code.function(self.point_of(event).function).nodes
    }

    /// The nodes that a branch did not go to. The log does not say which arm a switch took, so of a
    /// switch these are all.
    pub(super) fn untaken(&self, branch: EventId) -> &[u32] {
        let listed = &self.point_of(branch).listed;
        match &self.nodes_of(branch)[listed.node as usize].successors[..] {
            sides @ [_, _] if listed.style == Style::Truth => {
                &sides[usize::from(self.events.get(branch).value != 0)..][..1]
            }
            arms => arms,
        }
    }
}
