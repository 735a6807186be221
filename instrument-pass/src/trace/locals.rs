//! Sorts a function's locals by how a trace must follow them.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::llvm::{Function, Layout, Operation, Type, Value};

#[derive(Default)]
pub struct Locals<'m> {
    /// Scalars that are only ever read and written whole. They need no address, only a register.
    pub scalars: Vec<Value<'m>>,
    numbers: FxHashMap<Value<'m>, u32>,
    /// Structs and arrays that are only used at fixed offsets, in this function.
    private: FxHashSet<Value<'m>>,
}

impl<'m> Locals<'m> {
    pub fn new(function: Function<'m>) -> Self {
        let mut locals = Self::default();
        for local in function.instructions() {
            let Operation::Local { contents, count } = local.operation() else { continue };
            if count.integer() != Some(1) {
                continue;
            }
            if is_plain_scalar(local, contents) {
                locals.numbers.insert(local, locals.scalars.len() as u32);
                locals.scalars.push(local);
            } else if stays_private(local) {
                locals.private.insert(local);
            }
        }
        locals
    }

    pub fn scalar(&self, address: Value<'m>) -> Option<u32> {
        self.numbers.get(&address).copied()
    }

    pub fn is_private(&self, address: Value<'m>) -> bool {
        self.private.contains(&address.root())
    }
}

fn is_plain_scalar<'m>(local: Value<'m>, contents: Type<'m>) -> bool {
    let uses_it_whole = |user: Value<'m>| match user.operation() {
        Operation::Load { .. } => user.type_of() == contents,
        Operation::Store { value, .. } => value != local && value.type_of() == contents,
        _ => user.is_bookkeeping(),
    };
    !matches!(contents.layout(), Layout::Struct | Layout::Array { .. })
        && local.users().all(uses_it_whole)
}

fn stays_private(address: Value) -> bool {
    address.users().all(|user| match user.operation() {
        Operation::Load { .. } => true,
        Operation::Store { value, .. } => value != address,
        Operation::Offset { .. } => {
            user.operands().skip(1).all(Value::is_constant) && stays_private(user)
        }
        _ if user.calls_intrinsic(&["llvm.memcpy", "llvm.memset"]) => user.operand(2).is_constant(),
        _ => user.is_bookkeeping(),
    })
}
