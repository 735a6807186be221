//! The names that people know functions by.

use culprit_format::sites::short_cxx_name;

use crate::libc;
use crate::llvm::Value;

/// As the site table has it: `parse`, or in C++ `Parser::parse`.
pub fn function_name(function: Value) -> String {
    let symbol = function.name();
    // The demangler does not know every mangling that clang has.
    let described = || {
        let name = function.debug_node().filter(|_| symbol.starts_with("_Z"))?.name();
        let template = name.split_once('<').filter(|_| !name.starts_with("operator"));
        Some(template.map_or(&*name, |(template, _)| template).to_owned())
    };
    short_cxx_name(&symbol)
        .or_else(described)
        .unwrap_or_else(|| libc::written_name(&symbol).to_owned())
}

pub fn unqualified(name: &str) -> &str {
    name.rsplit("::").next().unwrap_or(name)
}
