//! Puts the gates that [`culprit_format::testing`] describes before a unit's tests.

use std::path::Path;

use culprit_format::testing::{
    ASSERT_FAILURE, GATE_SYMBOL, GROUP_GATE_SYMBOL, Gated, SECTION, is_named_as_fixture,
    is_named_as_test,
};
use inkwell::module::Linkage;
use rustc_hash::FxHashSet;

use crate::error::rewriting;
use crate::llvm::{Builder, Function, GlobalOptions, Module, Operation, Value};

const TWIN_SUFFIX: &str = ".traced";

/// Where a call that registers or runs a test has the test's name.
#[derive(Clone, Copy)]
enum Name {
    Argument(u32),
    /// First in the struct that the argument points to.
    Behind(u32),
    /// In each of an array of tests.
    InGroup,
}

pub fn insert(module: &Module, main_file: &Path) {
    let gated = (module.function("culprit_begin").map(|_| Gated::Marked))
        .or_else(|| gate_framework(module))
        .or_else(|| gate_plain_tests(module, main_file));
    if let Some(gated) = gated {
        let (linkage, section) = (Linkage::Internal, Some(SECTION));
        let options = GlobalOptions { linkage, section, alignment: 1, writable: false };
        module.define_global("culprit.tests", module.bytes(&[gated as u8]), options);
    }
}

fn gate_framework(module: &Module) -> Option<Gated> {
    let mut gated = None;
    for function in module.functions().collect::<Vec<_>>() {
        for call in function.value().users().collect::<Vec<_>>() {
            if call.callee() == Some(function)
                && let Some((framework, name)) = entrance(module, function, call)
                && let Some(caller) = call.function()
                && rewriting(caller, || gate_call(module, call, function, name)).is_ok()
            {
                gated = Some(framework);
            }
        }
    }
    gated
}

fn gate_plain_tests(module: &Module, main_file: &Path) -> Option<Gated> {
    let mut gated = None;
    for test in plain_tests(module, main_file) {
        let name = source_name(test);
        let twin = module.function(&format!("{}{TWIN_SUFFIX}", test.value().name()));
        for copy in twin.into_iter().chain([test]) {
            if rewriting(copy, || gate_entry(module, copy, &name)).is_ok() {
                gated = Some(Gated::Plain);
            }
        }
    }
    gated
}

fn entrance(module: &Module, callee: Function, call: Value) -> Option<(Gated, Name)> {
    let symbol = callee.value().name();
    let count = || call.arguments().count() as u32;
    let found = match symbol.trim_end_matches(TWIN_SUFFIX) {
        "_cmocka_run_group_tests" if count() == 5 => (Gated::Cmocka, Name::InGroup),
        "UnityDefaultTestRun" if count() == 3 => (Gated::Unity, Name::Argument(1)),
        // What Unity's generator writes.
        "run_test" if count() == 3 && module.global("Unity").is_some() => {
            (Gated::Unity, Name::Argument(1))
        }
        "UnityTestRunner" if count() == 8 => (Gated::Unity, Name::Argument(3)),
        "_tcase_add_test" if count() == 6 => (Gated::Check, Name::Behind(1)),
        // Before Check 0.13.
        "_tcase_add_test" if count() == 7 => (Gated::Check, Name::Argument(2)),
        symbol if symbol.starts_with("_ZN5Catch7AutoRegC") && symbol.ends_with("NameAndTagsE") => {
            (Gated::Catch2, Name::Behind(count() - 1))
        }
        _ => return None,
    };
    match found.1 {
        Name::Argument(place) | Name::Behind(place) if !call.operand(place).is_pointer() => None,
        _ => Some(found),
    }
}

fn gate_call<'m>(module: &Module<'m>, call: Value<'m>, callee: Function<'m>, name: Name) {
    let (builder, pointer) = (Builder::new(module), module.pointer_type());
    builder.before(call);
    let ask = |name| builder.call(gate(module), &[name, callee.value()]);
    let chosen = match name {
        Name::Argument(place) => ask(call.operand(place)),
        Name::Behind(place) => ask(builder.load(pointer, call.operand(place))),
        Name::InGroup => {
            let gate = module.declare(GROUP_GATE_SYMBOL, Some(pointer), &[pointer]);
            builder.call(gate, &[callee.value()])
        }
    };
    call.substitute(callee.value(), chosen);
}

/// A plain test may be called from anywhere, so it returns at once if it is not to run.
fn gate_entry<'m>(module: &Module<'m>, test: Function<'m>, name: &str) {
    let is_fixed_local = |it: &Value| matches!(it.operation(), Operation::Local { count, .. } if count.is_constant());
    let Some(entry) = test.blocks().next() else { return };
    let last_local = entry.instructions().filter(is_fixed_local).last();
    let Some(first) = last_local.map_or(entry.first_code(), Value::next) else { return };
    let zero = result_of(test).flatten().map(|result| module.constant(result.type_of(), 0));

    let builder = Builder::new(module);
    builder.before(first);
    let name = module.literal(format!("{name}\0").as_bytes());
    let answer = builder.call(gate(module), &[name, module.constant(module.pointer_type(), 0)]);
    let [_, skipping] = builder.fork_before(first, builder.is_zero(answer));
    skipping.set_successor(0, builder.end_with_block(test));
    builder.leave(zero);
}

fn gate<'m>(module: &Module<'m>) -> Function<'m> {
    let pointer = module.pointer_type();
    module.declare(GATE_SYMBOL, Some(pointer), &[pointer, pointer])
}

/// What one of its `return`s gives. `None` if it has none.
fn result_of(function: Function<'_>) -> Option<Option<Value<'_>>> {
    function.blocks().find_map(|block| match block.terminator().operation() {
        Operation::Return(result) => Some(result),
        _ => None,
    })
}

fn source_name(function: Function) -> String {
    let described = function.value().debug_node();
    described.map(|described| described.name().into_owned()).unwrap_or_default()
}

/// The functions that take nothing and assert something, if they are named as tests, or their file
/// is and they are all that `main` does. Those that another test calls are its helpers.
fn plain_tests<'m>(module: &Module<'m>, main_file: &Path) -> Vec<Function<'m>> {
    let Some(failure) = module.function(ASSERT_FAILURE) else { return Vec::new() };
    let callers = |function: Function<'m>| function.value().users().filter_map(Value::function);
    let is_named = |function: Function| is_named_as_test(&source_name(function));
    let (mut asserting, mut pending) = (FxHashSet::default(), Vec::from_iter(callers(failure)));
    while let Some(function) = pending.pop() {
        // What runs tests does not assert by that.
        let is_test = is_named(function) && function.parameters().next().is_none();
        if asserting.insert(function) && !is_test {
            pending.extend(callers(function));
        }
    }

    let in_test_file = (main_file.file_stem().into_iter())
        .chain(main_file.parent().and_then(Path::file_name))
        .any(|name| is_named_as_test(&name.to_string_lossy()));
    let only_runs = |main: &Function<'m>| in_test_file && callers(failure).all(|it| it != *main);
    let main = module.function("main").filter(only_runs);
    let is_candidate = |function: &Function<'m>| {
        let (name, result) = (source_name(*function), result_of(*function));
        let is_step = result == Some(None) && callers(*function).any(|it| Some(it) == main);
        asserting.contains(function)
            && function.parameters().next().is_none()
            && result.is_some_and(|it| it.is_none_or(|value| value.bits() == Some(32)))
            && (is_named_as_test(&name) || is_step)
            && !is_named_as_fixture(&name)
    };
    let candidates: Vec<_> = module.functions().filter(is_candidate).collect();
    let is_helper = |test: Function<'m>| callers(test).any(|it| candidates.contains(&it));
    candidates.iter().copied().filter(|test| !is_helper(*test)).collect()
}
