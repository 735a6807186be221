//! Where each block leads, seen through the compiler's own branches.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::llvm::{Block, Function, Operation, Value};

const CLEANUP_BLOCKS: [&str; 4] = ["cleanup", "cleanup.cont", "for.cond.cleanup", "while.exit"];
const LOOP_HEADS: [&str; 4] = ["for.cond", "while.cond", "while.body", "do.body"];

pub struct Edges<'m> {
    /// The blocks that can be reached, in layout order.
    blocks: Vec<Block<'m>>,
    targets: FxHashMap<Block<'m>, Vec<Block<'m>>>,
    /// For each edge into a block, where it comes from, in layout order.
    sources: FxHashMap<Block<'m>, Vec<Block<'m>>>,
}

impl<'m> Edges<'m> {
    pub fn new(function: Function<'m>) -> Self {
        let mut targets = FxHashMap::default();
        let mut pending: Vec<_> = function.blocks().take(1).collect();
        while let Some(block) = pending.pop() {
            targets.entry(block).or_insert_with(|| {
                let found: Vec<_> = possible_targets(block)
                    .into_iter()
                    .map(|target| past_cleanups(block, target))
                    .collect();
                pending.extend(&found);
                found
            });
        }
        let blocks: Vec<_> =
            function.blocks().filter(|block| targets.contains_key(block)).collect();
        let mut sources = FxHashMap::<_, Vec<_>>::default();
        for block in &blocks {
            for target in &targets[block] {
                sources.entry(*target).or_default().push(*block);
            }
        }
        Self { blocks, targets, sources }
    }

    pub fn blocks(&self) -> impl Iterator<Item = Block<'m>> {
        self.blocks.iter().copied()
    }

    pub fn targets(&self, block: Block<'m>) -> &[Block<'m>] {
        &self.targets[&block]
    }

    /// The block that always follows this one and follows no other.
    pub fn continuation(&self, block: Block<'m>) -> Option<Block<'m>> {
        match *self.targets(block) {
            [target] if self.sources[&target].len() == 1 => Some(target),
            _ => None,
        }
    }

    pub fn continues_another(&self, block: Block<'m>) -> bool {
        self.sources.get(&block).is_some_and(|sources| self.continuation(sources[0]) == Some(block))
    }

    /// The jumps that a statement asked for, as opposed to those that end an arm or a loop's body.
    pub fn written_jumps(&self) -> FxHashSet<Value<'m>> {
        let is_written = |block: Block<'m>, next: Option<Block<'m>>| {
            let [target] = *self.targets(block) else { return false };
            let skips_else = next
                .is_some_and(|next| next.value().is_named_any(&["if.else", "cond.false"]))
                && target.value().is_named_any(&["if.end", "cond.end"]);
            let repeats = target.value().is_named_any(&LOOP_HEADS)
                && self.sources[&target].last() == Some(&block);
            matches!(block.terminator().operation(), Operation::Jump)
                && next != Some(target)
                && !skips_else
                && !repeats
        };
        let following = self.blocks().skip(1).map(Some).chain([None]);
        self.blocks()
            .zip(following)
            .filter(|(block, next)| is_written(*block, *next))
            .map(|(block, _)| block.terminator())
            .collect()
    }
}

/// Leaves out a sanitizer's handler, and the arm that a constant rules out.
fn possible_targets(block: Block<'_>) -> Vec<Block<'_>> {
    let terminator = block.terminator();
    let targets: Vec<_> = terminator.successors().collect();
    let Operation::Branch { condition } = terminator.operation() else { return targets };
    let (bare, negated) = condition.bare_condition();
    let known = if terminator.is_instrumentation() {
        Some(true)
    } else if bare.calls_intrinsic(&["llvm.is.constant"]) {
        Some(negated)
    } else {
        condition.integer().map(|number| number != 0)
    };
    known.map_or_else(|| targets.clone(), |holds| vec![targets[usize::from(!holds)]])
}

/// Follows an edge through clean-up blocks, which choose their exit by a number stored beforehand.
fn past_cleanups<'m>(from: Block<'m>, mut target: Block<'m>) -> Block<'m> {
    let (mut previous, mut exit) = (from, None);
    let mut passed = Vec::new();
    while is_empty_cleanup(target) && !passed.contains(&target) {
        exit = stored_exit(target).or_else(|| stored_exit(previous)).or(exit);
        let terminator = target.terminator();
        let index = match (terminator.operation(), exit) {
            (Operation::Jump, _) => 0,
            (Operation::Switch { .. }, Some(_)) => terminator
                .cases()
                .position(|case| case.integer() == exit)
                .map_or(0, |case| case + 1),
            _ => break,
        };
        passed.push(target);
        (previous, target) =
            (target, terminator.successors().nth(index).expect("that many successors"));
    }
    target
}

fn is_empty_cleanup(block: Block) -> bool {
    block.value().is_named_any(&CLEANUP_BLOCKS)
        && block.instructions().all(|each| each.is_bookkeeping() || each == block.terminator())
}

fn stored_exit(block: Block) -> Option<i64> {
    let exit = |instruction: Value| match instruction.operation() {
        Operation::Store { value, address } if address.is_cleanup_slot() => value.integer(),
        _ => None,
    };
    block.instructions().filter_map(exit).last()
}
