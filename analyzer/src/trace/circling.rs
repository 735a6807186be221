//! Finds the loop in which a stopped run has been turning, and the ways out of it.

use culprit_format::trace::table::{Action, Node};
use fixedbitset::FixedBitSet;
use petgraph::algo::dominators;
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::FxHashMap;

use super::code::{FunctionId, PointId};
use super::events::{EventId, Nature};
use super::history::Trace;
use super::untaken::reach;

/// Fewer turns than this show no habit.
const LEAST_TURNS: u32 = 3;

/// The outermost loop that was under way throughout the run's last stretch.
pub struct Circling {
    /// The call that it is in, and that call's function.
    pub call: EventId,
    pub function: FunctionId,
    /// Where the stretch starts.
    pub since: EventId,
    /// The points of that call that ran all through it.
    pub turning: FxHashMap<PointId, Turns>,
    /// The nodes of the loop, whether they ran or not.
    pub body: FixedBitSet,
}

#[derive(Clone, Copy)]
pub struct Turns {
    first: EventId,
    pub last: EventId,
    pub count: u32,
}

impl Trace {
    /// The loop may have begun late, so ever shorter stretches are tried.
    pub(super) fn circling(&self) -> Option<Circling> {
        let lengths = std::iter::successors(Some(self.end / 2), |length| Some(length / 4));
        lengths.take_while(|length| *length > LEAST_TURNS).find_map(|it| self.circling_for(it))
    }

    fn circling_for(&self, length: EventId) -> Option<Circling> {
        let since = self.end - length;
        let mut stack = std::iter::once(self.end).chain(self.events.calls(self.end));
        let own = stack.find(|event| self.events.get(*event).call < since)?;
        let (call, function) = (self.events.get(own).call, self.point_of(own).function);
        let (points, mut turning) = (&self.code.function(function).points, FxHashMap::default());
        for id in since..=self.end {
            let event = self.events.get(id);
            if event.call == call
                && points.contains(&event.point())
                && event.nature() == Nature::Executed
            {
                let unseen = Turns { first: id, last: id, count: 0 };
                let turns = turning.entry(event.point()).or_insert(unseen);
                (turns.last, turns.count) = (id, turns.count + 1);
            }
        }
        turning
            .retain(|_, it: &mut Turns| it.count >= LEAST_TURNS && it.last - it.first > length / 2);
        let nodes = &self.code.function(function).nodes;
        let visited = self.nodes_among(nodes, &turning);
        let body = loop_around(nodes, &visited)?;
        Some(Circling { call, function, since, turning, body })
    }

    fn nodes_among(&self, nodes: &[Node], turning: &FxHashMap<PointId, Turns>) -> FixedBitSet {
        let mut visited = FixedBitSet::with_capacity(nodes.len());
        visited.extend(turning.keys().map(|point| self.code.point(*point).listed.node as usize));
        visited
    }

    /// The last evaluation of each branch that could have left the loop, or led to one that could.
    /// Those that leave it at once come first, and those that lead only to an abort last.
    pub(super) fn exits(&self, circling: &Circling) -> Vec<EventId> {
        let Circling { function, turning, body, .. } = circling;
        let nodes = &self.code.function(*function).nodes;
        let visited = self.nodes_among(nodes, turning);
        let merit = |branch: EventId| {
            let sides = self.untaken(branch);
            let onward = reach(nodes, sides, |node| !visited[node as usize]);
            let is_direct = sides.iter().any(|side| !body[*side as usize]);
            let returns = onward.ones().any(|node| nodes[node].returns);
            let order = (!returns, !is_direct, self.events.get(branch).point());
            (!onward.is_subset(body)).then_some((order, branch))
        };
        let lasts = turning.values().map(|turns| turns.last);
        let branches = lasts.filter(|event| matches!(self.action(*event), Action::Branch));
        let mut exits: Vec<_> = branches.filter_map(merit).collect();
        exits.sort_unstable();
        exits.into_iter().map(|(_, branch)| branch).collect()
    }
}

/// The smallest loop with one entry that holds all the `visited` nodes. Where `goto` has made a loop
/// with several entries, those nodes themselves.
fn loop_around(nodes: &[Node], visited: &FixedBitSet) -> Option<FixedBitSet> {
    let mut graph = DiGraph::<(), (), u32>::new();
    nodes.iter().for_each(|_| _ = graph.add_node(()));
    for (from, node) in (0..).zip(nodes) {
        graph.extend_with_edges(node.successors.iter().map(|to| (from, *to)));
    }
    let tree = dominators::simple_fast(&graph, NodeIndex::new(0));
    let sources = |node| graph.neighbors_directed(node, petgraph::Incoming);
    let body_of = |header: NodeIndex| {
        let is_under =
            |node: &_| tree.dominators(*node).is_some_and(|mut all| all.any(|it| it == header));
        let mut pending: Vec<_> = sources(header).filter(is_under).collect();
        let mut body = FixedBitSet::with_capacity(nodes.len());
        body.set(header.index(), !pending.is_empty());
        while let Some(node) = pending.pop() {
            if !body.put(node.index()) {
                pending.extend(sources(node));
            }
        }
        body
    };
    let headers = tree.dominators(NodeIndex::new(visited.minimum()?)).into_iter().flatten();
    headers.map(body_of).find(|body| visited.is_subset(body)).or_else(|| Some(visited.clone()))
}
