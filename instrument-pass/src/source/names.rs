//! The names that people know functions by.

use cpp_demangle::{DemangleOptions, Symbol};

use crate::libc;
use crate::llvm::Value;

pub fn function_name(function: Value) -> String {
    let symbol = function.name();
    let demangled = || {
        let options = DemangleOptions::new().no_params().no_return_type();
        let name = Symbol::new(symbol.as_bytes()).ok()?.demangle_with_options(&options).ok()?;
        let unqualified =
            name[..name.find('<').unwrap_or(name.len())].rfind("::").map_or(0, |at| at + 2);
        Some(name[unqualified..].to_owned())
    };
    symbol
        .starts_with("_Z")
        .then(demangled)
        .flatten()
        .unwrap_or_else(|| libc::written_name(&symbol).to_owned())
}
