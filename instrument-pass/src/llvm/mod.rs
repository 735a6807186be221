//! A safe view of the module that clang hands over. Every raw call into LLVM is in this folder.
//!
//! One binding serves LLVM 18 to 22, since the C API is stable and the plugin links no LLVM of its
//! own. Handles are `Copy` and borrow the module for `'m`. The `unsafe` blocks rest on two rules:
//! a handle points to a live object, because the two methods that erase one are
//! `unsafe`; and a getter that needs a particular class of object checks the class first.

mod builder;
mod debug;
mod function;
mod module;
mod operation;
mod plugin;
mod shim;
mod types;
mod value;

pub use builder::Builder;
pub use debug::{DebugFile, DebugNode, Location};
pub use function::{Block, Function};
pub use module::{GlobalOptions, Module};
pub use operation::{Cast, Domain, Operation, Operator};
pub use types::{Layout, Type};
pub use value::Value;

/// Walks one of LLVM's linked lists, which end in null.
fn linked_list<T>(first: *mut T, next: impl Fn(*mut T) -> *mut T) -> impl Iterator<Item = *mut T> {
    let present = |item: *mut T| (!item.is_null()).then_some(item);
    std::iter::successors(present(first), move |item| present(next(*item)))
}
