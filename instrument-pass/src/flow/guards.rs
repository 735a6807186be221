//! Control dependence (Ferrante, Ottenstein and Warren, 1987).

use fixedbitset::FixedBitSet;
use petgraph::algo::dominators;
use petgraph::graph::{DiGraph, NodeIndex};

use super::graph::Flow;

/// For each node, the nodes whose choice of successor directly decides whether it runs.
pub fn guards(flow: &Flow) -> Vec<Vec<usize>> {
    let exit = flow.nodes.len();
    let backward = flow
        .nodes
        .iter()
        .enumerate()
        .flat_map(|(from, node)| node.successors.iter().map(move |to| (*to, from)));
    let edges = backward.chain(ends(flow).into_iter().map(|end| (exit, end)));
    let reversed = DiGraph::<(), (), usize>::from_edges(edges);
    let post_dominators = dominators::simple_fast(&reversed, NodeIndex::new(exit));
    let after = |node: usize| {
        post_dominators.immediate_dominator(NodeIndex::new(node)).map_or(exit, NodeIndex::index)
    };

    let mut guards = vec![Vec::new(); exit];
    for (choice, node) in flow.nodes.iter().enumerate() {
        let join = after(choice);
        for mut guarded in node.successors.iter().copied() {
            while guarded != join && guards[guarded].last() != Some(&choice) {
                guards[guarded].push(choice);
                guarded = after(guarded);
            }
        }
    }
    guards
}

/// Where paths end: at a return, after a call that does not, and at the bottom of an endless loop.
fn ends(flow: &Flow) -> Vec<usize> {
    let nodes = 0..flow.nodes.len();
    let returning = nodes.clone().filter(|node| flow.nodes[*node].successors.is_empty());
    let mut reaches_an_end = FixedBitSet::with_capacity(flow.nodes.len());
    let mut ends = Vec::new();
    for candidate in returning.chain(nodes.rev()) {
        if !reaches_an_end[candidate] {
            ends.push(candidate);
        }
        let mut pending = vec![candidate];
        while let Some(node) = pending.pop() {
            if !reaches_an_end.put(node) {
                pending.extend(flow.nodes[node].entries.iter().map(|edge| edge.from));
            }
        }
    }
    ends
}
