//! The name of a C++ function, alike in site tables and in stack frames.

use alloc::borrow::ToOwned;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use cpp_demangle::{DemangleOptions, Symbol};

const LAMBDA: &str = "lambda";
/// Each comes before those that it starts with.
const OPERATORS: &str = "<=> <<= >>= ->* () [] -> << >> <= >= == != && || ++ -- += -= *= /= %= \
    &= |= ^= < > = + - * / % & | ^ ~ ! ,";

/// As `Parser::parse`: the function and the class, namespace or function that holds it, without
/// parameters or template arguments. `None` unless the symbol is mangled.
pub fn short_cxx_name(symbol: &str) -> Option<String> {
    // A short C name such as `c` is also the mangling of a C++ type.
    let symbol = symbol.split('.').next().filter(|symbol| symbol.starts_with("_Z"))?;
    let options = DemangleOptions::new().no_params().no_return_type();
    let name = Symbol::new(symbol.as_bytes()).ok()?.demangle_with_options(&options).ok()?;
    let scopes = scopes(&name);
    Some(scopes[scopes.len().saturating_sub(2)..].join("::")).filter(|name| !name.is_empty())
}

/// The outermost first.
fn scopes(mut rest: &str) -> Vec<String> {
    let mut scopes: Vec<String> = Vec::new();
    while !rest.is_empty() {
        let operator = rest.strip_prefix("operator");
        if let Some(target) = operator.and_then(|after| after.strip_prefix(' ')) {
            // `new`, `delete`, or a conversion to a type that has scopes of its own.
            let target = self::scopes(target).pop().unwrap_or_default();
            scopes.push(format!("operator {target}"));
            break;
        }
        let symbol = OPERATORS.split(' ').find(|it| operator.is_some_and(|at| at.starts_with(it)));
        let length = match symbol {
            Some(symbol) => "operator".len() + symbol.len(),
            None => rest.find(['<', '(', '[', '{', ':']).unwrap_or(rest.len()),
        };
        let is_lambda = rest.starts_with("{lambda") || rest.starts_with("$_");
        let name = if is_lambda { LAMBDA } else { rest[..length].trim_end() };
        let is_within_lambda = scopes.last().is_some_and(|outer| outer == LAMBDA);
        if !(name.is_empty() || is_within_lambda && (is_lambda || name == "operator()")) {
            scopes.push(name.to_owned());
        }
        rest = next_scope(&rest[length..]);
    }
    scopes
}

/// What follows the first `::` outside any brackets.
fn next_scope(text: &str) -> &str {
    let mut depth = 0_usize;
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            b'<' | b'(' | b'[' | b'{' => depth += 1,
            b'>' | b')' | b']' | b'}' => depth = depth.saturating_sub(1),
            b':' if depth == 0 => return text[at..].trim_start_matches(':'),
            _ => {}
        }
    }
    ""
}

#[cfg(test)]
mod tests {
    use super::short_cxx_name;

    #[test]
    fn names_keep_one_scope_and_no_arguments() {
        for (symbol, expected) in [
            ("_Z7checkedIiET_S0_", "checked"),
            ("_ZN4json6detail6Parser5parseEPKc.cold", "Parser::parse"),
            ("_ZNSt6vectorIiSaIiEEixEm", "vector::operator[]"),
            ("_ZN12_GLOBAL__N_14stepEi", "step"),
            ("_ZN5GuardD2Ev", "Guard::~Guard"),
            ("_ZN1A4nameB5cxx11Ev", "A::name"),
            ("_ZlsIiEvR1AT_", "operator<<"),
            ("_ZltIiEbR1AT_", "operator<"),
            ("_ZNK1AcvN1n1BEEv", "A::operator B"),
            ("_Z9operatorsi", "operators"),
            ("_ZZ4mainENK3$_0clEi", "main::lambda"),
            ("_ZZN1A3runEiENKUliE_clEi", "run::lambda"),
        ] {
            assert_eq!(short_cxx_name(symbol).as_deref(), Some(expected), "{symbol}");
        }
        assert_eq!([short_cxx_name("c"), short_cxx_name("_Zebra")], [None, None]);
    }
}
