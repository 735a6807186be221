//! The handles to LLVM's objects. They refer to each other, so the other files add their methods.

use std::marker::PhantomData;

use llvm_sys::prelude::{LLVMBasicBlockRef, LLVMTypeRef, LLVMValueRef};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value<'m>(pub(super) LLVMValueRef, PhantomData<&'m ()>);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Function<'m>(pub(super) Value<'m>);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Block<'m>(pub(super) LLVMBasicBlockRef, PhantomData<&'m ()>);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Type<'m>(pub(super) LLVMTypeRef, PhantomData<&'m ()>);

impl Value<'_> {
    pub(super) fn new(raw: LLVMValueRef) -> Self {
        assert!(!raw.is_null(), "LLVM returned no value");
        Self(raw, PhantomData)
    }

    pub(super) fn present(raw: LLVMValueRef) -> Option<Self> {
        (!raw.is_null()).then(|| Self::new(raw))
    }
}

impl Block<'_> {
    pub(super) fn new(raw: LLVMBasicBlockRef) -> Self {
        assert!(!raw.is_null(), "LLVM returned no block");
        Self(raw, PhantomData)
    }
}

impl Type<'_> {
    pub(super) fn new(raw: LLVMTypeRef) -> Self {
        Self(raw, PhantomData)
    }
}

/// Walks one of LLVM's linked lists, which end in null.
pub(super) fn linked_list<T>(
    first: *mut T,
    next: impl Fn(*mut T) -> *mut T,
) -> impl Iterator<Item = *mut T> {
    let present = |item: *mut T| (!item.is_null()).then_some(item);
    std::iter::successors(present(first), move |item| present(next(*item)))
}
