//! Gives each function of a `full` build a traced twin.
//!
//! A twin is a copy that appends a record to the log at each of its points. The optimizer leaves it
//! alone, so a trace is the same at every level, and runs that are not traced never enter it.

mod calls;
mod conversions;
mod draft;
mod effects;
mod emit;
mod library;
mod locals;
mod operands;
mod points;
mod vocabulary;

use culprit_format::sites::Profile;
use culprit_format::trace::{self, table};
use inkwell::module::Linkage;
use rustc_hash::FxHashSet;

use crate::error::attempt;
use crate::files::Files;
use crate::flow::Flow;
use crate::llvm::{DebugFile, Function, GlobalOptions, Module, Twin, Value};
use crate::plan::Plan;
use crate::source::{Records, Source};
use vocabulary::Vocabulary;

/// Must come before the functions get their probes. One that cannot be copied gets no twin, and a
/// trace then treats it as a library's.
pub fn add_twins<'m>(module: &Module<'m>, main_file: DebugFile<'m>, plan: &Plan<'m>) {
    if plan.unit.profile != Profile::Full {
        return;
    }
    let records = Records::new(module);
    let mut vocabulary = Vocabulary::new(Files::new(main_file));
    let unfit = unfit_for_twins(module);
    let mut drafts = Vec::new();
    for function in plan.probes.iter().map(|(it, _)| *it).filter(|it| !unfit.contains(it)) {
        let describe = || points::draft(&Source::new(module, &records, function), &mut vocabulary);
        drafts.extend(attempt(describe).ok().map(|draft| (function, draft)));
    }
    if drafts.is_empty() {
        return;
    }

    let (functions, hooks): (Vec<_>, Vec<_>) =
        drafts.into_iter().map(|(original, (listed, hooks))| (listed, (original, hooks))).unzip();
    let unit = vocabulary.into_unit(functions);
    let options = GlobalOptions {
        linkage: Linkage::Internal,
        section: Some(trace::SECTION),
        alignment: table::ALIGNMENT as u32,
        writable: false,
    };
    let entry = module.define_global("culprit.trace", module.bytes(&unit.entry()), options);

    let (mut first_point, mut pairs) = (0, Vec::new());
    for ((original, hooks), listed) in hooks.iter().zip(&unit.functions) {
        let twin = Twin::new(*original);
        let emitted = attempt(|| emit::hooks(module, &twin, entry, first_point, hooks));
        if emitted.is_ok() && twin.function.problems().is_none() {
            pairs.push([*original, twin.function]);
        } else {
            twin.discard();
        }
        first_point += listed.points.len() as u64;
    }
    module.join_twins(&pairs);
}

/// Once the optimizer is done, lets each original jump to its twin.
pub fn connect_twins(module: &Module) {
    if module.functions().any(Function::is_twin) {
        module.finish_twins(module.import_global(trace::SWITCH_SYMBOL, 1));
    }
}

/// The functions that do not compile twice or unoptimized, and those that may inline such a one.
fn unfit_for_twins<'m>(module: &Module<'m>) -> FxHashSet<Function<'m>> {
    let needs_it = |call: &Value<'m>| {
        let complains = |callee: Function| {
            ["dontcall-error", "dontcall-warn"].iter().any(|it| callee.has_setting(it))
        };
        call.callee().is_some_and(complains)
            || call.defines_symbol()
            || call.immediate_arguments().any(|it| !it.is_constant())
    };
    // What `__builtin_constant_p` guards is outside the flow, and is dropped from a twin too.
    let is_unfit = |function: &Function<'m>| {
        function.instructions().any(|it| needs_it(&it))
            && Flow::new(*function).instructions().any(|it| needs_it(&it))
    };
    let (mut unfit, mut pending) =
        (FxHashSet::default(), Vec::from_iter(module.functions().filter(is_unfit)));
    while let Some(function) = pending.pop() {
        if unfit.insert(function) && function.is_discardable() {
            pending.extend(function.value().users().filter_map(Value::function));
        }
    }
    unfit
}
