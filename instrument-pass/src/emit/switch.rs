//! Probes on the edges of a `switch`.

use super::probes::Prober;
use crate::llvm::{Block, Value};

/// A table covers at most this many values.
const MAX_SPAN: i64 = 256;

/// Tells which of several labels on one statement was hit. Giving each an edge of its own would
/// replace a branch that the processor predicts with one that it cannot.
struct Lookup {
    least: i64,
    /// For each value from the least label on, which label it is.
    positions: Vec<u8>,
}

impl Lookup {
    fn new(labels: &[Value]) -> Option<Self> {
        let labels: Vec<_> = labels.iter().map(|label| label.integer()).collect::<Option<_>>()?;
        let least = *labels.iter().min()?;
        let span =
            labels.iter().max()?.checked_sub(least).filter(|span| (1..MAX_SPAN).contains(span))?;
        let mut positions = vec![0; span as usize + 1];
        for (position, label) in labels.iter().enumerate() {
            positions[(label - least) as usize] = position as u8;
        }
        Some(Self { least, positions })
    }
}

impl<'m> Prober<'_, 'm> {
    /// The outcomes are the cases and then the default; the edges, the default and then the cases.
    pub fn switch(&self, switch: Value<'m>, counters: Value<'m>) {
        let targets: Vec<_> = switch.successors().collect();
        let labels: Vec<_> = switch.cases().collect();
        let divert = |edges: &[usize], outcome: &dyn Fn() -> Value<'m>| {
            let block = self.builder.start_block(targets[edges[0]]);
            edges.iter().for_each(|edge| switch.set_successor(*edge, block));
            self.leave_case(self.outcome(counters, outcome()), targets[edges[0]], targets[0]);
        };
        divert(&[0], &|| self.module.word(labels.len() as u64));

        let edges: Vec<_> = (1..targets.len()).collect();
        for shared in edges.chunk_by(|a, b| targets[*a] == targets[*b]) {
            let first = shared[0] - 1;
            match Lookup::new(&labels[first..][..shared.len()]) {
                Some(lookup) => divert(shared, &|| self.look_up(switch.operand(0), &lookup, first)),
                None => shared
                    .iter()
                    .for_each(|edge| divert(&[*edge], &|| self.module.word(*edge as u64 - 1))),
            }
        }
    }

    /// A forced case goes to the default.
    fn leave_case(&self, flip: Option<Value<'m>>, target: Block<'m>, default: Block<'m>) {
        match flip {
            Some(flip) if target != default => self.builder.branch(flip, default, target),
            _ => self.builder.jump(target),
        }
    }

    fn look_up(&self, subject: Value<'m>, lookup: &Lookup, first_case: usize) -> Value<'m> {
        let (builder, module) = (&self.builder, self.module);
        let subject = builder.resize(subject, module.word_type(), true);
        let index = builder.add(subject, module.word(lookup.least.wrapping_neg() as u64));
        let position = builder
            .load(module.byte_type(), builder.offset(module.literal(&lookup.positions), index));
        builder.add(
            builder.resize(position, module.word_type(), false),
            module.word(first_case as u64),
        )
    }
}
