//! How long a branch goes on deciding what runs: until its immediate post-dominator.
//!
//! Nodes are numbered in preorder of the post-dominator tree, so the nodes that a branch governs
//! are a range. A path that can only end in `abort` or the like does not keep a region open, or all
//! that follows an `assert` would depend on it.

use culprit_format::trace::table::Node;
use petgraph::algo::dominators;
use petgraph::graph::{DiGraph, NodeIndex};

#[derive(Clone, Copy, Default)]
pub struct Place {
    order: u32,
    /// Whether no return can be reached from here.
    is_doomed: bool,
    /// The orders of the nodes that come before the join of a branch made here.
    governed: (u32, u32),
}

impl Place {
    /// Whether a branch made here still decides that code at `other` runs.
    pub fn governs(self, other: Self) -> bool {
        (self.governed.0..self.governed.1).contains(&other.order)
            || (other.is_doomed && !self.is_doomed)
    }

    /// Likewise, on a path that can still return.
    pub fn leads_on_through(self, other: Self) -> bool {
        self.governs(other) && other.is_doomed == self.is_doomed
    }

    pub fn joins_with(self, other: Self) -> bool {
        self.governed == other.governed
    }
}

pub fn places(nodes: &[Node]) -> Vec<Place> {
    let exit = nodes.len();
    let mut predecessors = vec![Vec::new(); exit];
    for (from, node) in nodes.iter().enumerate() {
        node.successors.iter().for_each(|to| predecessors[*to as usize].push(from));
    }
    let mut reaches_an_end = vec![false; exit];
    let spread = |reached: &mut Vec<bool>, from: usize| {
        let mut pending = vec![from];
        while let Some(node) = pending.pop() {
            if !std::mem::replace(&mut reached[node], true) {
                pending.extend(&predecessors[node]);
            }
        }
    };
    let mut ends: Vec<_> = (0..exit).filter(|node| nodes[*node].returns).collect();
    ends.iter().for_each(|end| spread(&mut reaches_an_end, *end));
    let returns = reaches_an_end.clone();
    // Then the calls that do not return, and the bottom of each endless loop.
    let dead_ends = (0..exit).filter(|node| nodes[*node].successors.is_empty());
    for node in dead_ends.chain((0..exit).rev()) {
        if !reaches_an_end[node] {
            ends.push(node);
            spread(&mut reaches_an_end, node);
        }
    }

    let backward = predecessors.iter().enumerate().flat_map(|(to, sources)| {
        let returns = &returns;
        sources
            .iter()
            .filter(move |from| returns[to] == returns[**from])
            .map(move |from| (to, *from))
    });
    let edges = backward.chain(ends.iter().map(|end| (exit, *end)));
    let reversed = DiGraph::<(), (), usize>::from_edges(edges);
    let post_dominators = dominators::simple_fast(&reversed, NodeIndex::new(exit));
    let join = |node| {
        post_dominators.immediate_dominator(NodeIndex::new(node)).map_or(exit, NodeIndex::index)
    };

    let mut children = vec![Vec::new(); exit + 1];
    (0..exit).for_each(|node| children[join(node)].push(node));
    let mut spans = vec![(0, 0); exit + 1];
    let (mut pending, mut count) = (vec![(exit, false)], 0);
    while let Some((node, is_leaving)) = pending.pop() {
        if is_leaving {
            spans[node].1 = count;
        } else {
            spans[node].0 = count;
            count += 1;
            pending.push((node, true));
            pending.extend(children[node].iter().map(|child| (*child, false)));
        }
    }
    let place = |node: usize| Place {
        order: spans[node].0,
        is_doomed: !returns[node],
        governed: (spans[join(node)].0 + 1, spans[join(node)].1),
    };
    (0..exit).map(place).collect()
}
