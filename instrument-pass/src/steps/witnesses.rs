//! Chooses the probe that vouches for each step, and adds a mark where there is none.

use culprit_format::sites::{Role, Witness};
use rustc_hash::FxHashMap;

use super::drafts::{Draft, Key};
use crate::flow::{Flow, Point};
use crate::llvm::{Operation, Value};
use crate::sites::{Candidate, Watch};
use crate::source::Source;

struct Probes<'a, 'm> {
    flow: &'a Flow<'m>,
    sites: &'a [Candidate<'m>],
    own: FxHashMap<Key<'m>, u32>,
    conditions: FxHashMap<Value<'m>, u32>,
    /// The sites of each stretch, with the order of the instruction that each comes before.
    by_stretch: FxHashMap<u32, Vec<(u32, u32)>>,
}

/// Returns each step's witness, and the new marks.
pub fn choose<'m>(
    source: &Source<'_, 'm>,
    drafts: &[Draft<'m>],
    sites: &[Candidate<'m>],
) -> (Vec<Witness>, Vec<Candidate<'m>>) {
    let mut probes = Probes::new(&source.flow, sites);
    let mut passages = Vec::new();
    let witness = |draft: &Draft<'m>| {
        let point = source.flow.point(draft.at).expect("steps are in the flow graph");
        probes.witness(draft, point).unwrap_or_else(|| {
            let site = (sites.len() + passages.len()) as u32;
            passages.push(Candidate::mark(Role::Passage, draft.location, draft.at));
            probes.by_stretch.entry(point.stretch).or_default().push((point.order, site));
            Witness::Site(site)
        })
    };
    (drafts.iter().map(witness).collect(), passages)
}

impl<'a, 'm> Probes<'a, 'm> {
    fn new(flow: &'a Flow<'m>, sites: &'a [Candidate<'m>]) -> Self {
        let mut probes = Self {
            flow,
            sites,
            own: FxHashMap::default(),
            conditions: FxHashMap::default(),
            by_stretch: FxHashMap::default(),
        };
        for (site, index) in sites.iter().zip(0..) {
            // A result is seen only if the call returns, and the call's step must count if it does not.
            probes.own.extend(
                Key::of_site(site).filter(|_| site.role != Role::Result).map(|key| (key, index)),
            );
            if site.role == Role::Condition {
                probes.conditions.insert(site.subject.of, index);
            }
            if let Some(point) = flow.point(site.before) {
                probes.by_stretch.entry(point.stretch).or_default().push((point.order, index));
            }
        }
        probes.by_stretch.values_mut().for_each(|stretch| stretch.sort_unstable());
        probes
    }

    /// An earlier probe is better than a later one, which a crash in the step would keep from running.
    fn witness(&self, draft: &Draft<'m>, point: Point) -> Option<Witness> {
        let stretch = self.by_stretch.get(&point.stretch).map_or(&[][..], Vec::as_slice);
        let (earlier, later) =
            stretch.split_at(stretch.partition_point(|(order, _)| *order <= point.order));
        let before = self.own.get(&draft.key).or(earlier.last().map(|(_, site)| site));
        let after = || later.first().map(|(_, site)| Witness::Site(*site));
        before
            .map(|site| Witness::Site(*site))
            .or_else(|| self.entry(draft.node, point))
            .or_else(after)
    }

    /// The outcome that leads to a node, if no call lies between the node's start and `point`.
    fn entry(&self, node: usize, point: Point) -> Option<Witness> {
        let node = &self.flow.nodes[node];
        self.flow.point(node.instructions[0]).filter(|start| start.stretch == point.stretch)?;
        let edge = node.sole_entry()?;
        let terminator = self.flow.nodes[edge.from].terminator();
        match terminator.operation() {
            Operation::Branch { condition } => self.edge(condition, edge.index == 0),
            Operation::Switch { .. } => {
                let outcome =
                    edge.index.checked_sub(1).unwrap_or_else(|| terminator.cases().count());
                Some(Witness::Case {
                    site: *self.conditions.get(&terminator)?,
                    outcome: outcome as u32,
                })
            }
            _ => None,
        }
    }

    fn edge(&self, condition: Value<'m>, holds: bool) -> Option<Witness> {
        let (bare, negated) = condition.bare_condition();
        let holds = holds != negated;
        if let Some(site) = self.conditions.get(&bare).copied() {
            let is_opposite =
                matches!(self.sites[site as usize].watch, Watch::Truth { negated: true, .. });
            return Some(Witness::Edge { site, taken: holds != is_opposite });
        }
        // `a && b` is true exactly when `b` was, and `a || b` false likewise.
        let mut possible = bare
            .incoming()
            .map(|(value, _)| value)
            .filter(|value| value.integer().is_none_or(|number| (number != 0) == holds));
        match (possible.next(), possible.next()) {
            (Some(last), None) if bare.block()?.value().is_named_any(&["land.end", "lor.end"]) => {
                self.edge(last, holds)
            }
            _ => None,
        }
    }
}
