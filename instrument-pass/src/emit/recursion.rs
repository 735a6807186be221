//! Lets tail recursion go as deep as in a plain build.
//!
//! A probe after a call, or a frame that a crash should show, keeps it from being a tail call. So
//! the call is made in two ways: as usual while few of the function's such calls are open, and
//! beyond that from a copy of the code that follows it, which has no probes.

use culprit_format::sites::Relation;
use rustc_hash::FxHashMap;

use crate::llvm::{Block, Builder, Module, Value};
use crate::tail_calls::{Sequel, TailCall};

/// A cycle through hundreds of functions must still fit a thread's stack.
const MAX_OPEN_CALLS: u64 = 64;

/// A tail call with its copy, which nothing leads to yet.
pub struct Shortcut<'m> {
    call: Value<'m>,
    copy: Value<'m>,
    block: Block<'m>,
}

impl<'m> Shortcut<'m> {
    /// Must come before the probes, which change the code that is copied.
    pub fn prepare(module: &Module<'m>, tail: &TailCall<'m>) -> Self {
        let (builder, call) = (Builder::new(module), tail.call);
        let block = builder.end_with_block(call.function().expect("a call is in a function"));
        let copy = builder.copy(call);
        let mut copies = FxHashMap::from_iter([(call, copy)]);
        for sequel in &tail.rest {
            let new = match *sequel {
                Sequel::Passes(_) => continue,
                Sequel::Merges { value, .. } => copies.get(&value).copied().unwrap_or(value),
                Sequel::Runs(original) => {
                    let new = builder.copy(original);
                    for operand in original.operands().filter(|it| copies.contains_key(it)) {
                        new.substitute(operand, copies[&operand]);
                    }
                    new
                }
            };
            copies.insert(sequel.instruction(), new);
        }
        Self { call, copy, block }
    }
}

/// Must come after the probes, so that the copies are passed any forced arguments.
pub fn connect<'m>(module: &Module<'m>, shortcuts: &[Shortcut<'m>]) {
    if shortcuts.is_empty() {
        return;
    }
    let (builder, number) = (Builder::new(module), |it| module.constant(module.int_type(), it));
    // Shared by threads, since a program without libc has no thread-local storage.
    let open = module.variable("culprit.open", number(0));
    for Shortcut { call, copy, block } in shortcuts {
        copy.take_operands_of(*call);
        builder.before(*call);
        let count = builder.load_shared(module.int_type(), open);
        let is_deep =
            builder.compare(count, Relation::GreaterOrEqual, number(MAX_OPEN_CALLS), false);
        let [deep, shallow] = builder.fork_before(*call, is_deep);
        deep.set_successor(0, *block);
        builder.before(shallow);
        builder.add_shared(open, number(1));
        builder.before(call.next().expect("a tail call does not end its block"));
        builder.add_shared(open, number(u32::MAX.into()));
    }
}
