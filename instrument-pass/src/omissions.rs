//! Notes in the object which of the user's functions have no probes, and why.

use std::fmt::Display;
use std::path::Path;

use culprit_format::sites::{OMISSIONS_SECTION, Omission};
use inkwell::module::Linkage;

use crate::files::normalized;
use crate::llvm::{DebugFile, Function, GlobalOptions, Module};
use crate::source::function_name;

pub fn note_function<'m>(module: &Module<'m>, function: Function<'m>, reason: impl Display) {
    let location = function.value().debug_node().and_then(|described| described.location());
    let file = location.map(|location| location.file).or_else(|| module.main_file());
    let line = location.map_or(0, |location| location.line);
    note(module, file, line, Some(function_name(function.value())), &reason);
}

pub fn note_unit(module: &Module, reason: impl Display) {
    note(module, module.main_file(), 0, None, &reason);
}

fn note(
    module: &Module,
    file: Option<DebugFile>,
    line: u32,
    function: Option<String>,
    reason: &dyn Display,
) {
    let file = file.map(|file| normalized(Path::new(&*file.name()))).unwrap_or_default();
    let file = file.to_string_lossy().into_owned();
    let omission = Omission { file, line, function, reason: reason.to_string() };
    let options = GlobalOptions {
        linkage: Linkage::Internal,
        section: Some(OMISSIONS_SECTION),
        alignment: 1,
        writable: false,
    };
    module.define_global("culprit.omission", module.bytes(&omission.encode()), options);
}
