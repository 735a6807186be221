//! What a call calls.

use super::ctype::CType;
use super::expression::Expression;
use super::function::Source;
use super::names::function_name;
use super::text::Text;
use crate::libc;
use crate::llvm::{Operation, Value};

impl<'m> Source<'_, 'm> {
    /// The function's name as the user wrote it. `None` for a pointer or inline assembly.
    pub fn callee_name(&self, call: Value<'m>) -> Option<String> {
        let Operation::Call { callee } = call.operation() else { return None };
        matches!(callee.operation(), Operation::Function).then(|| function_name(callee))
    }

    /// For `memcpy` and its kin, how many leading arguments are pointers.
    pub fn memory_operands(&self, call: Value<'m>) -> Option<usize> {
        libc::memory_operands(&self.callee_name(call)?)
    }

    /// The callee's type, where every optimization level has it: declarations get one only when
    /// optimizing, as do the library's inline definitions.
    pub fn signature(&self, call: Value<'m>) -> Option<CType<'m>> {
        let Operation::Call { callee } = call.operation() else { return None };
        match callee.as_function() {
            Some(function) if function.is_emitted() => CType::of(callee.debug_node()?),
            Some(_) => None,
            None => self.expression(callee).ctype?.pointee(),
        }
    }

    /// As `f(...)`.
    pub fn call(&self, call: Value<'m>) -> Expression<'m> {
        let Operation::Call { callee } = call.operation() else { return Expression::unknown() };
        let name = self.callee_name(call);
        let as_in_c = || {
            let function = name.as_deref().map_or_else(|| self.expression(callee).text, Text::atom);
            let arguments = if call.arguments().next().is_some() { "..." } else { "" };
            (!function.is_unknown()).then(|| function.suffixed(format_args!("({arguments})")))
        };
        let text = self.is_cxx.then(|| self.cxx_call(call)).flatten().or_else(as_in_c);
        let Some(text) = text.filter(|text| !text.is_unknown()) else {
            return Expression::unknown();
        };
        // Both a reference and a pointer are returned as an address, but only one has an alignment.
        let is_reference =
            self.is_cxx && call.returns_with("align") && call.returns_with("nonnull");
        let text = if is_reference { text.referred_to() } else { text };
        let is_of_string = name.as_deref().is_some_and(|name| name.starts_with("basic_string::"));
        match self.signature(call).and_then(|signature| signature.result()) {
            Some(result) => Expression::typed(text, Some(result)),
            None if is_of_string && is_reference => {
                Expression::typed(text, self.records.text_pointer)
            }
            None => Expression {
                unsigned: is_of_string && call.bits() == Some(64)
                    || name.is_some_and(|name| libc::returns_unsigned(&name)),
                ..Expression::plain(text)
            },
        }
    }
}
