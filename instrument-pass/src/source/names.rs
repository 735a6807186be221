//! The names that people know functions by.

use culprit_format::sites::short_cxx_name;

use crate::libc;
use crate::llvm::Value;

/// As the site table has it: `parse`, or in C++ `Parser::parse`.
pub fn function_name(function: Value) -> String {
    let symbol = function.name();
    let described = || function.debug_node().filter(|_| symbol.starts_with("_Z"));
    short_cxx_name(&symbol)
        .or_else(|| Some(described()?.name().into_owned()))
        .unwrap_or_else(|| libc::written_name(&symbol).to_owned())
}

pub fn unqualified(name: &str) -> &str {
    name.rsplit("::").next().unwrap_or(name)
}
