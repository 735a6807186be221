//! Finds the functions that compile only once the optimizer has folded a value to a constant.
//!
//! In `asm("roll %1, %0" : "+r"(x) : "I"(n))`, `n` must become a number, and likewise where an error
//! stands in the way unless `__builtin_constant_p(n)`. No probe that can force a value may lie between
//! that number and its use, however many calls pass it along.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::flow::Flow;
use crate::llvm::{Function, Module, Operation, Value};

#[derive(Default)]
pub struct Immediates<'m> {
    /// The functions that compute such a constant, each with the parameters that go into it.
    computers: FxHashMap<Function<'m>, FxHashSet<Value<'m>>>,
}

impl<'m> Immediates<'m> {
    pub fn find(module: &Module<'m>) -> Self {
        let mut flows = FxHashMap::default();
        // The flow graph leaves out the arm that `__builtin_constant_p` guards, which has no probes.
        let mut has_probes = |instruction: Value<'m>| {
            instruction.function().is_some_and(|function| {
                let flow = flows.entry(function).or_insert_with(|| Flow::new(function));
                flow.order(instruction).is_some()
            })
        };
        let mut pending = Vec::new();
        for call in module.functions().flat_map(Function::instructions) {
            pending.extend(call.immediate_arguments().filter(|_| has_probes(call)));
            let is_error = call.callee().is_some_and(|callee| callee.has_setting("dontcall-error"));
            if is_error && has_probes(call) {
                let code = call.function().into_iter().flat_map(Function::instructions);
                pending.extend(code.filter(|it| it.calls_intrinsic(&["llvm.is.constant"])));
            }
        }

        let (mut found, mut seen) = (Self::default(), FxHashSet::default());
        while let Some(value) = pending.pop() {
            let Some(function) = value.function().filter(|_| seen.insert(value)) else { continue };
            let parameters = found.computers.entry(function).or_default();
            match value.operation() {
                Operation::Parameter => {
                    parameters.insert(value);
                    let index = function.parameters().take_while(|it| *it != value).count();
                    let calls = function.value().users().filter(|it| it.callee() == Some(function));
                    let calls = calls.filter(|call| has_probes(*call));
                    pending.extend(calls.filter_map(|call| call.arguments().nth(index)));
                }
                Operation::Local { .. } => pending.extend(value.users().filter(|user| {
                    matches!(user.operation(), Operation::Store { .. } | Operation::Offset { .. })
                })),
                Operation::Offset { .. } => {
                    let is_store = |it: &Value| matches!(it.operation(), Operation::Store { .. });
                    pending.extend(value.operands().chain(value.users().filter(is_store)));
                }
                _ => {
                    if let Some(callee) = value.callee().filter(|callee| callee.is_defined()) {
                        found.computers.entry(callee).or_default();
                    }
                    pending.extend(value.operands());
                }
            }
        }
        found
    }

    pub fn are_computed_in(&self, function: Function<'m>) -> bool {
        self.computers.contains_key(&function)
    }

    /// A function that is passed such a constant must be inlined, however many probes it has.
    pub fn insist_on_inlining(&self, module: &Module<'m>) {
        for (function, parameters) in &self.computers {
            if !parameters.is_empty() && !function.has_attribute("noinline") {
                module.add_attribute(function.value(), "alwaysinline");
            }
        }
    }
}
