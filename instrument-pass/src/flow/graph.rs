//! The nodes and edges, and the order of the instructions in them.

use rustc_hash::{FxHashMap, FxHashSet};

use super::edges::Edges;
use crate::llvm::{Block, Function, Operation, Value};

pub struct Flow<'m> {
    /// In source order, the entry first. Code that cannot be reached is left out.
    pub nodes: Vec<Node<'m>>,
    node_of: FxHashMap<Block<'m>, usize>,
    points: FxHashMap<Value<'m>, Point>,
    written_jumps: FxHashSet<Value<'m>>,
}

/// Code that is entered only at its start and left only at its end.
#[derive(Default)]
pub struct Node<'m> {
    pub instructions: Vec<Value<'m>>,
    /// In the order of the last instruction's own.
    pub successors: Vec<usize>,
    pub entries: Vec<Edge>,
}

#[derive(Clone, Copy)]
pub struct Edge {
    pub from: usize,
    /// Which of that node's successors.
    pub index: usize,
}

#[derive(Clone, Copy)]
pub struct Point {
    pub order: u32,
    /// Instructions with one number are in one node, with no call between them.
    pub stretch: u32,
}

impl<'m> Flow<'m> {
    pub fn new(function: Function<'m>) -> Self {
        let edges = Edges::new(function);
        let (mut nodes, mut node_of, mut last_blocks) =
            (Vec::new(), FxHashMap::default(), Vec::new());
        for head in edges.blocks().filter(|block| !edges.continues_another(*block)) {
            let chain: Vec<_> =
                std::iter::successors(Some(head), |block| edges.continuation(*block)).collect();
            node_of.extend(chain.iter().map(|block| (*block, nodes.len())));
            last_blocks.extend(chain.last().copied());
            let instructions = chain.into_iter().flat_map(Block::instructions).collect();
            nodes.push(Node { instructions, ..Node::default() });
        }
        for (from, block) in last_blocks.into_iter().enumerate() {
            for (index, target) in edges.targets(block).iter().enumerate() {
                nodes[from].successors.push(node_of[target]);
                nodes[node_of[target]].entries.push(Edge { from, index });
            }
        }
        Self { points: number(&nodes), written_jumps: edges.written_jumps(), nodes, node_of }
    }

    /// Every instruction that the user's code stands for.
    pub fn instructions(&self) -> impl Iterator<Item = Value<'m>> {
        self.nodes.iter().flat_map(Node::written)
    }

    /// Where the function's own code starts, after its locals have been reserved.
    pub fn start(&self) -> Value<'m> {
        let is_code =
            |instruction: &Value| !matches!(instruction.operation(), Operation::Local { .. });
        self.nodes[0].instructions.iter().copied().find(is_code).expect("a block has a terminator")
    }

    pub fn point(&self, instruction: Value<'m>) -> Option<Point> {
        self.points.get(&instruction).copied()
    }

    pub fn order(&self, instruction: Value<'m>) -> Option<u32> {
        self.point(instruction).map(|point| point.order)
    }

    /// The branch or switch, and which of its edges, if that is the only way into a block.
    pub fn sole_entry(&self, block: Block<'m>) -> Option<(Value<'m>, usize)> {
        let edge = self.nodes[*self.node_of.get(&block)?].sole_entry()?;
        Some((self.nodes[edge.from].terminator(), edge.index))
    }

    /// Whether it is a `break`, `continue`, `goto` or bare `return` that skips some code.
    pub fn is_written_jump(&self, instruction: Value<'m>) -> bool {
        self.written_jumps.contains(&instruction)
    }
}

impl<'m> Node<'m> {
    /// Without bookkeeping and sanitizers' checks.
    pub fn written(&self) -> impl Iterator<Item = Value<'m>> {
        self.instructions.iter().copied().filter(|instruction| !instruction.is_bookkeeping())
    }

    pub fn terminator(&self) -> Value<'m> {
        *self.instructions.last().expect("a block has a terminator")
    }

    pub fn sole_entry(&self) -> Option<Edge> {
        match self.entries[..] {
            [edge] => Some(edge),
            _ => None,
        }
    }
}

fn number<'m>(nodes: &[Node<'m>]) -> FxHashMap<Value<'m>, Point> {
    let mut points = FxHashMap::default();
    let mut stretch = 0;
    for node in nodes {
        for instruction in &node.instructions {
            points.insert(*instruction, Point { order: points.len() as u32, stretch });
            stretch += u32::from(instruction.is_real_call());
        }
        stretch += 1;
    }
    points
}
