//! Turns the calls that stood for probes into code, once the optimizer is done.

use std::mem::offset_of;

use culprit_format::counters::{Cell, Range};
use culprit_format::dump::Header;
use culprit_format::names;
use culprit_format::sites::Relation;

use super::probes::Probe;
use super::table;
use crate::error::{Error, rewriting};
use crate::llvm::{Builder, Function, Module, Operation, Value};

struct Lowerer<'a, 'm> {
    module: &'a Module<'m>,
    builder: Builder<'a, 'm>,
}

pub fn lower(module: &Module, _optimized: bool) -> Result<(), Error> {
    let declared: Vec<_> = Probe::ALL
        .into_iter()
        .filter_map(|probe| Some((module.function(probe.name())?.value(), probe)))
        .collect();
    let lowerer = Lowerer { module, builder: Builder::new(module) };
    for function in module.functions().collect::<Vec<_>>() {
        let as_probe = |call| match Value::operation(call) {
            Operation::Call { callee } => {
                declared.iter().find(|(known, _)| *known == callee).map(|(_, probe)| (call, *probe))
            }
            _ => None,
        };
        let probes: Vec<_> = function.instructions().filter_map(as_probe).collect();
        if !probes.is_empty() {
            rewriting(function, || {
                probes.into_iter().rev().for_each(|(call, probe)| lowerer.replace(call, probe))
            })?;
        }
    }
    Ok(())
}

impl<'m> Lowerer<'_, 'm> {
    fn replace(&self, call: Value<'m>, probe: Probe) {
        let (builder, module) = (&self.builder, self.module);
        let (counters, number) = (call.operand(0), call.operand(1));
        let helper = (probe != Probe::Flag).then(|| self.helper(probe));
        builder.before(call);
        let result = match helper {
            None => {
                builder.store(
                    builder.offset(counters, number),
                    module.constant(module.byte_type(), 1),
                );
                None
            }
            Some(helper) if probe == Probe::Outcome => {
                let cell = builder.offset(
                    counters,
                    builder.multiply(number, module.word(size_of::<Cell>() as u64)),
                );
                Some(builder.call(helper, &[cell]))
            }
            Some(helper) => Some(builder.call(helper, &[counters, number])),
        };
        // SAFETY: the list that the call came from is consumed.
        unsafe { builder.replace(call, result) };
    }

    fn helper(&self, probe: Probe) -> Function<'m> {
        let (builder, module) = (&self.builder, self.module);
        let (name, result, parameters) = match probe {
            Probe::Value => (
                "culprit.value",
                module.word_type(),
                vec![module.pointer_type(), module.word_type()],
            ),
            _ => ("culprit.outcome", module.bool_type(), vec![module.pointer_type()]),
        };
        let helper = module.declare(name, Some(result), &parameters);
        if helper.is_defined() {
            return helper;
        }
        module.make_helper(helper);
        for attribute in
            ["noinline", "uwtable", "nosanitize_coverage", "disable_sanitizer_instrumentation"]
        {
            module.add_attribute(helper.value(), attribute);
        }
        let placeholder = module.constant(result, 0);
        builder.start_body(helper);
        builder.finish_body(Some(placeholder));
        let end = helper.instructions().next().expect("a return");
        builder.before(end);
        let arguments: Vec<_> = helper.parameters().collect();
        let field = |offset: usize| builder.offset(arguments[0], module.word(offset as u64));
        let read = |offset| builder.load(module.word_type(), field(offset));
        let is_new = match probe {
            Probe::Value => builder.or(
                builder.compare(
                    arguments[1],
                    Relation::Greater,
                    read(offset_of!(Range, greatest)),
                    false,
                ),
                builder.compare(
                    builder.not(arguments[1]),
                    Relation::Greater,
                    read(offset_of!(Range, not_least)),
                    false,
                ),
            ),
            _ => builder.is_zero(read(offset_of!(Cell, last))),
        };
        let [rare, usual] = builder.fork_before(end, is_new);
        builder.before(usual);
        let clock =
            builder.offset(table::header(module), module.word(offset_of!(Header, clock) as u64));
        let now = builder.add(builder.load(module.word_type(), clock), module.word(1));
        builder.store(clock, now);
        builder.store(arguments[0], now);
        builder.before(rare);
        let (slow, fast) = match probe {
            Probe::Value => (
                builder.call(
                    module.declare(names::VALUE_SYMBOL, Some(result), &parameters),
                    &arguments,
                ),
                arguments[1],
            ),
            _ => {
                let flip = builder.call(
                    module.declare(names::OUTCOME_SYMBOL, Some(module.int_type()), &parameters),
                    &arguments,
                );
                (builder.resize(flip, result, false), placeholder)
            }
        };
        builder.before(end);
        end.substitute(
            placeholder,
            builder.phi([(slow, rare.block().unwrap()), (fast, usual.block().unwrap())]),
        );
        helper
    }
}
