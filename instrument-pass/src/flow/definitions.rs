//! Reaching definitions, for the locals whose address is never taken.

use std::ops::Range;

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use super::graph::{Flow, Node};
use crate::llvm::{Operation, Value};

/// Past this, listing the stores at each load would make the table quadratic. Such a local is
/// treated as memory, for which the analyzer finds the latest writer anyway.
const MAX_STORES: usize = 32;

pub struct Definitions<'m> {
    /// The stores of each plain local lie together.
    stores: Vec<Value<'m>>,
    locals: FxHashMap<Value<'m>, Range<usize>>,
    reaching: FxHashMap<Value<'m>, Vec<Value<'m>>>,
}

/// A load of a plain local, or a store with its index.
struct Access<'m> {
    instruction: Value<'m>,
    local: Range<usize>,
    store: Option<usize>,
}

impl<'m> Definitions<'m> {
    pub fn new(flow: &Flow<'m>) -> Self {
        let mut definitions =
            Self { stores: vec![], locals: FxHashMap::default(), reaching: FxHashMap::default() };
        for local in flow.instructions() {
            if let Some(stores) = stores_if_plain(flow, local) {
                let start = definitions.stores.len();
                definitions.stores.extend(stores);
                definitions.locals.insert(local, start..definitions.stores.len());
            }
        }
        let accesses: Vec<_> = flow.nodes.iter().map(|node| definitions.accesses(node)).collect();
        for (mut live, accesses) in
            at_entries(flow, &accesses, definitions.stores.len()).into_iter().zip(&accesses)
        {
            for access in accesses {
                access.apply(&mut live);
                if access.store.is_none() {
                    let stores = access
                        .local
                        .clone()
                        .filter(|store| live[*store])
                        .map(|store| definitions.stores[store]);
                    definitions.reaching.insert(access.instruction, stores.collect());
                }
            }
        }
        definitions
    }

    /// Every store to a local, if it is only ever loaded and stored.
    pub fn stores_to(&self, local: Value<'m>) -> Option<&[Value<'m>]> {
        self.locals.get(&local).map(|stores| &self.stores[stores.clone()])
    }

    /// Whether [`Definitions::reaching`] answers for the loads from this address.
    pub fn follows(&self, address: Value<'m>) -> bool {
        self.locals.get(&address).is_some_and(|stores| stores.len() <= MAX_STORES)
    }

    /// The stores whose value a load may see.
    pub fn reaching(&self, load: Value<'m>) -> Option<&[Value<'m>]> {
        self.reaching.get(&load).map(Vec::as_slice)
    }

    fn accesses(&self, node: &Node<'m>) -> Vec<Access<'m>> {
        let access = |instruction: Value<'m>| {
            let (Operation::Load { address } | Operation::Store { address, .. }) =
                instruction.operation()
            else {
                return None;
            };
            let local = self.locals.get(&address).filter(|_| self.follows(address))?.clone();
            let store = local.clone().find(|store| self.stores[*store] == instruction);
            Some(Access { instruction, local, store })
        };
        node.written().filter_map(access).collect()
    }
}

impl Access<'_> {
    fn apply(&self, live: &mut FixedBitSet) {
        if let Some(store) = self.store {
            live.remove_range(self.local.clone());
            live.insert(store);
        }
    }
}

fn stores_if_plain<'m>(flow: &Flow<'m>, local: Value<'m>) -> Option<Vec<Value<'m>>> {
    let Operation::Local { .. } = local.operation() else { return None };
    let mut stores = Vec::new();
    for user in local.users().filter(|user| !user.is_bookkeeping() && flow.order(*user).is_some()) {
        match user.operation() {
            Operation::Load { .. } => {}
            Operation::Store { value, .. } if value != local => stores.push(user),
            _ => return None,
        }
    }
    stores.sort_by_key(|store| flow.order(*store));
    Some(stores)
}

/// The stores that reach the start of each node.
fn at_entries(flow: &Flow, accesses: &[Vec<Access>], stores: usize) -> Vec<FixedBitSet> {
    let mut entries = vec![FixedBitSet::with_capacity(stores); flow.nodes.len()];
    let mut stale = vec![true; flow.nodes.len()];
    while stale.contains(&true) {
        for (index, node) in flow.nodes.iter().enumerate() {
            if !std::mem::take(&mut stale[index]) {
                continue;
            }
            let mut live = entries[index].clone();
            accesses[index].iter().for_each(|access| access.apply(&mut live));
            for successor in node.successors.iter().copied() {
                if !live.is_subset(&entries[successor]) {
                    entries[successor].union_with(&live);
                    stale[successor] = true;
                }
            }
        }
    }
    entries
}
