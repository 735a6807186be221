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
        let function = name.as_deref().map_or_else(|| self.expression(callee).text, Text::atom);
        if function.is_unknown() {
            return Expression::unknown();
        }
        let arguments = if call.arguments().next().is_some() { "..." } else { "" };
        let text = function.suffixed(format_args!("({arguments})"));
        match self.signature(call).and_then(|signature| signature.result()) {
            Some(result) => Expression::typed(text, Some(result)),
            None => Expression {
                unsigned: name.is_some_and(|name| libc::returns_unsigned(&name)),
                ..Expression::plain(text)
            },
        }
    }
}
