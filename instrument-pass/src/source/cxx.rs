//! Calls as C++ spells them: `v.size()`, `a == b`, `items[i]`.

use cpp_demangle::{DemangleOptions, Symbol};
use culprit_format::sites::Relation;

use super::function::Source;
use super::names::{function_name, unqualified};
use super::text::Text;
use crate::llvm::{Layout, Operation, Operator, Value};

/// An argument as the source has it, which IR may pass by address or in pieces.
#[derive(Clone, Copy, PartialEq)]
enum Argument<'m> {
    Object(Value<'m>),
    Scalar(Value<'m>),
}

impl<'m> Source<'_, 'm> {
    /// `None` for a call that reads as in C.
    pub(super) fn cxx_call(&self, call: Value<'m>) -> Option<Text> {
        let Operation::Call { callee } = call.operation() else { return None };
        let symbol = callee.name();
        let (name, is_method) = if callee.is_virtual_table_entry() {
            (self.member_named_at(call).unwrap_or_default(), true)
        } else if ["__cxa_", "__dynamic_cast", "_Znw", "_Zna"]
            .iter()
            .any(|it| symbol.starts_with(it))
        {
            // The compiler's own calls, for `throw`, `catch`, `new` and the like.
            (String::new(), false)
        } else if symbol.starts_with("_Z") {
            (unqualified(&function_name(callee)).to_owned(), calls_method(call, callee))
        } else {
            return None;
        };
        if name.is_empty() {
            return Some(Text::unknown());
        }

        let arguments = self.written_arguments(call);
        let name = if name == "lambda" && is_method { "operator()".to_owned() } else { name };
        if let Some(text) =
            name.strip_prefix("operator").and_then(|it| self.operator(it, &arguments))
        {
            return Some(text);
        }
        let rest = if arguments.len() > usize::from(is_method) { "..." } else { "" };
        let called = match arguments.first().filter(|_| is_method) {
            Some(Argument::Object(address)) => self.method_of(*address, &name),
            _ => Text::atom(name),
        };
        Some(called.suffixed(format_args!("({rest})")))
    }

    fn method_of(&self, address: Value<'m>, name: &str) -> Text {
        let pointer = (!self.is_temporary(address)).then(|| self.object(address).pointer).flatten();
        match (pointer, self.designated(address)) {
            (_, object) if object.is_unknown() => Text::atom(name),
            (Some(pointer), _) => pointer.arrow(name),
            (None, object) => object.suffixed(format_args!(".{name}")),
        }
    }

    /// Like assignments, `++` and its kin read as the object that they change.
    fn operator(&self, symbol: &str, arguments: &[Argument<'m>]) -> Option<Text> {
        let text = |index: usize| self.argument(arguments[index]);
        let relation = Relation::ALL.into_iter().find(|it| it.symbol() == symbol);
        let arithmetic = match symbol {
            "+" => Some(Operator::Add),
            "-" => Some(Operator::Subtract),
            "*" => Some(Operator::Multiply),
            "/" => Some(Operator::Divide { unsigned: false }),
            "%" => Some(Operator::Remainder { unsigned: false }),
            "<<" => Some(Operator::ShiftLeft),
            ">>" => Some(Operator::ShiftRight { unsigned: false }),
            "&" => Some(Operator::And),
            "|" => Some(Operator::Or),
            "^" => Some(Operator::Xor),
            _ => None,
        };
        Some(match (symbol, arguments.len(), relation, arithmetic) {
            (_, 2, Some(relation), _) => text(0).related(relation, &text(1)),
            (_, 2, _, Some(operator)) => text(0).arithmetic(operator, &text(1)),
            ("[]", 2, ..) => text(0).subscripted(&text(1)),
            ("()", 1.., ..) if text(0).is_unknown() => Text::unknown(),
            ("()", 1, ..) => text(0).suffixed(format_args!("()")),
            ("()", 2.., ..) => text(0).suffixed(format_args!("(...)")),
            ("*" | "-" | "!" | "~", 1, ..) => text(0).prefixed(symbol),
            ("->" | "++" | "--", 1.., ..) => text(0),
            (_, 1, ..) if symbol.starts_with(' ') => text(0),
            (_, 2, ..) if symbol.ends_with('=') => text(0),
            _ => return None,
        })
    }

    fn written_arguments(&self, call: Value<'m>) -> Vec<Argument<'m>> {
        let passed = call.arguments().zip(0..).filter(|(_, at)| !call.passes_with(*at, "sret"));
        let argument = |(value, index): (Value<'m>, u32)| match value.operation() {
            _ if call.passes_with(index, "align") => Argument::Object(value),
            Operation::Local { .. } if self.is_temporary(value) => Argument::Object(value),
            Operation::Load { address } if whole(address) != address => {
                Argument::Object(whole(address))
            }
            _ => Argument::Scalar(value),
        };
        let mut arguments: Vec<_> = passed.map(argument).collect();
        // The pieces of one object follow each other, but so do the sides of `a == a`.
        if arguments.len() > 2 {
            arguments.dedup_by(|a, b| a == b && matches!(a, Argument::Object(_)));
        }
        arguments
    }

    fn argument(&self, argument: Argument<'m>) -> Text {
        match argument {
            Argument::Object(address) => self.designated(address),
            Argument::Scalar(value) => self.expression(value).text,
        }
    }

    /// The object at an address. A temporary reads as what it was made from.
    fn designated(&self, address: Value<'m>) -> Text {
        if let Some(bytes) = address.string_literal() {
            Text::string(bytes)
        } else if self.is_temporary(address) {
            self.nested(|| self.origin(address)).flatten().unwrap_or_else(Text::unknown)
        } else {
            self.object(address).text
        }
    }

    fn origin(&self, temporary: Value<'m>) -> Option<Text> {
        // The iterator of a range-based `for` moves on from where it began.
        if temporary.name().starts_with("__begin") {
            return None;
        }
        let mut users: Vec<_> = temporary.users().collect();
        while let Some(piece) = users.iter().position(|user| whole(*user) != *user) {
            let piece = users.swap_remove(piece);
            users.extend(piece.users());
        }
        let users = users.into_iter().filter(|user| !user.is_bookkeeping());
        let (_, first) =
            users.filter_map(|it| Some((self.flow.order(it)?, it))).min_by_key(|(at, _)| *at)?;
        match first.operation() {
            Operation::Store { value, .. } => Some(match value.operation() {
                Operation::Extract { aggregate } if aggregate.is_real_call() => {
                    self.call(aggregate).text
                }
                _ => self.expression(value).text,
            }),
            Operation::Call { .. } if first.passes_with(0, "sret") => Some(self.call(first).text),
            Operation::Call { .. } if first.calls_intrinsic(&["llvm.memcpy"]) => {
                Some(self.designated(first.operand(1)))
            }
            // A constructor with one argument copies or converts it.
            Operation::Call { .. } => match self.written_arguments(first)[..] {
                [Argument::Object(made), from] if made == temporary => Some(self.argument(from)),
                _ => None,
            },
            _ => None,
        }
    }

    /// IR has only the slot of a virtual function, and a class is described only in the unit that
    /// has its table. But the call's column is that of the function's name.
    fn member_named_at(&self, call: Value<'m>) -> Option<String> {
        let rest = self.spelling(call.location()?)?;
        let end = rest.find(|letter: char| !letter.is_alphanumeric() && letter != '_')?;
        let (name, after) = rest.split_at(end);
        // Within a macro, the column is that of the macro's name.
        let is_method = after.trim_start().starts_with('(') && name.contains(char::is_lowercase);
        is_method.then(|| name.to_owned())
    }
}

/// The small object that is passed in registers, given the address of one register's worth.
fn whole(mut address: Value<'_>) -> Value<'_> {
    while let Operation::Offset { stride, base } = address.operation() {
        let is_pieces = stride.layout() == Layout::Struct && stride.struct_name().is_none();
        if !is_pieces && !address.is_named("coerce.dive") {
            break;
        }
        address = base;
    }
    address
}

/// A symbol does not tell a method from a function in a namespace. But `this` is passed as a
/// reference is, so a method is passed one more of those than its signature lists.
fn calls_method<'m>(call: Value<'m>, callee: Value<'m>) -> bool {
    let is_reference = |index: &u32| {
        call.passes_with(*index, "align")
            && !call.passes_with(*index, "sret")
            && !call.passes_with(*index, "byval")
    };
    let passed = (0..call.arguments().count() as u32).filter(is_reference).count();
    let symbol = callee.name();
    let is_nested = symbol.starts_with("_ZN") || symbol.starts_with("_ZZ");
    symbol.starts_with("_ZNK")
        || is_nested && listed_references(&symbol).is_some_and(|it| it < passed)
}

fn listed_references(symbol: &str) -> Option<usize> {
    let options = DemangleOptions::new().no_return_type();
    let signature = Symbol::new(symbol.as_bytes()).ok()?.demangle_with_options(&options).ok()?;
    let signature = &signature.as_bytes()[..signature.rfind(')')?];
    let (mut depth, mut references) = (0, 0);
    for (at, byte) in signature.iter().enumerate().rev() {
        let before = &signature[..at];
        match byte {
            b'(' if depth == 0 => break,
            b')' | b'>' => depth += 1,
            b'(' | b'<' => depth -= 1,
            b'&' if depth == 0 && !before.ends_with(b"&") => references += 1,
            // As in `char (&)[4]`.
            b'&' if depth == 1 && before.ends_with(b"(") => references += 1,
            _ => {}
        }
    }
    Some(references)
}
