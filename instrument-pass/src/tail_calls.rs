//! Finds the calls that may recur without end, which works only while they stay tail calls.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use rustc_hash::FxHashMap;

use crate::flow::Flow;
use crate::llvm::{Block, Function, Operation, Value};

/// No longer way from a call to a `return` is followed.
const MAX_INSTRUCTIONS: usize = 64;

/// A call after which its function only hands on a result.
pub struct TailCall<'m> {
    pub call: Value<'m>,
    /// What runs after it, up to the `ret`.
    pub rest: Vec<Sequel<'m>>,
    /// The result is changed, as in `n + sum(n - 1)`. The optimizer makes a loop of that only if it
    /// sees the whole cycle.
    accumulates: bool,
}

pub enum Sequel<'m> {
    Runs(Value<'m>),
    /// A jump, or the end of a scope.
    Passes(Value<'m>),
    Merges {
        phi: Value<'m>,
        value: Value<'m>,
    },
}

pub type TailCalls<'m> = FxHashMap<Function<'m>, Vec<TailCall<'m>>>;

impl<'m> Sequel<'m> {
    pub fn instruction(&self) -> Value<'m> {
        match *self {
            Self::Runs(it) | Self::Passes(it) | Self::Merges { phi: it, .. } => it,
        }
    }
}

pub fn find<'m>(flow: &Flow<'m>) -> Vec<TailCall<'m>> {
    let mut found = Vec::new();
    for (index, node) in flow.nodes.iter().enumerate() {
        let last_call = node.written().filter(|it| it.is_real_call()).last();
        // One that ends its block can throw into this function.
        let call = last_call.filter(|call| call.next().is_some() && !call.is_musttail());
        found.extend(call.and_then(|call| follow(flow, index, call)));
    }
    found
}

fn follow<'m>(flow: &Flow<'m>, node: usize, call: Value<'m>) -> Option<TailCall<'m>> {
    let onward = |node: &usize| match flow.nodes[*node].successors[..] {
        [next] => Some(next),
        _ => None,
    };
    let nodes = std::iter::successors(Some(node), onward);
    let instructions = nodes.flat_map(|node| flow.nodes[node].instructions.iter().copied());
    let is_local = |address: Value| matches!(address.root().operation(), Operation::Local { .. });
    let mut tail = TailCall { call, rest: vec![], accumulates: false };
    let mut from: Option<Block> = None;
    for next in instructions.skip_while(|it| *it != call).skip(1).take(MAX_INSTRUCTIONS) {
        let sequel = match next.operation() {
            _ if next.is_instrumentation() => return None,
            _ if next.is_bookkeeping() => Sequel::Passes(next),
            Operation::Jump => {
                from = next.block();
                Sequel::Passes(next)
            }
            Operation::Phi => {
                let (value, _) = next.incoming().find(|(_, block)| Some(*block) == from)?;
                Sequel::Merges { phi: next, value }
            }
            Operation::Return(result) => {
                tail.accumulates |= result.is_some() && call.users().next().is_none();
                tail.rest.push(Sequel::Runs(next));
                return Some(tail);
            }
            Operation::Load { address } | Operation::Store { address, .. } if is_local(address) => {
                Sequel::Runs(next)
            }
            Operation::Call { .. }
                if next.calls_intrinsic(&["llvm.memcpy"])
                    && next.arguments().take(2).all(is_local) =>
            {
                Sequel::Runs(next)
            }
            Operation::Offset { .. } | Operation::Cast { .. } | Operation::Extract { .. } => {
                Sequel::Runs(next)
            }
            Operation::Binary { .. } | Operation::Compare { .. } | Operation::Load { .. } => {
                tail.accumulates = true;
                Sequel::Runs(next)
            }
            _ => return None,
        };
        tail.rest.push(sequel);
    }
    None
}

/// Keeps the calls that may lead back to their own function through other tail calls.
/// `may_lead_back` is asked about any other callee, which is `None` for a pointer.
pub fn keep_cyclic<'m>(
    calls: &mut TailCalls<'m>,
    mut may_lead_back: impl FnMut(Option<Function<'m>>) -> bool,
) {
    let mut graph = DiGraph::<(), ()>::new();
    // Stands for other units, and for whatever a pointer may call.
    let elsewhere = graph.add_node(());
    let nodes: FxHashMap<_, _> = calls.keys().map(|it| (*it, graph.add_node(()))).collect();
    let mut target = |tail: &TailCall<'m>| match tail.call.callee() {
        Some(callee) if nodes.contains_key(&callee) => Some(nodes[&callee]),
        _ if tail.accumulates || tail.call.is_assembly() => None,
        callee => may_lead_back(callee).then_some(elsewhere),
    };
    for (function, tails) in calls.iter() {
        let value = function.value();
        if !value.is_internal() || value.users().any(|user| user.callee() != Some(*function)) {
            graph.add_edge(elsewhere, nodes[function], ());
        }
        graph.extend_with_edges(tails.iter().filter_map(|it| Some((nodes[function], target(it)?))));
    }
    let components = kosaraju_scc(&graph).into_iter().enumerate();
    let cycle: FxHashMap<_, _> = components
        .flat_map(|(index, nodes)| nodes.into_iter().map(move |it| (it, index)))
        .collect();
    for (function, tails) in calls.iter_mut() {
        tails.retain(|it| target(it).is_some_and(|to| cycle[&to] == cycle[&nodes[function]]));
    }
}
