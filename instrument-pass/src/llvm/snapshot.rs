//! A function as it was, to go back to if a change fails.

use std::ffi::c_void;
use std::marker::PhantomData;

use llvm_sys::prelude::LLVMValueRef;

use super::handle::Function;

unsafe extern "C" {
    fn culprit_take_snapshot(function: LLVMValueRef) -> *mut c_void;
    fn culprit_restore_snapshot(snapshot: *const c_void);
    fn culprit_drop_snapshot(snapshot: *mut c_void);
}

pub struct Snapshot<'m>(*mut c_void, PhantomData<Function<'m>>);

impl<'m> Snapshot<'m> {
    pub fn of(function: Function<'m>) -> Self {
        // SAFETY: it is a live function.
        Self(unsafe { culprit_take_snapshot(function.0.0) }, PhantomData)
    }

    /// Erases the instructions and blocks that were added, and puts back every operand.
    ///
    /// # Safety
    /// None of the function's instructions or blocks may have been erased, or have gained or lost an
    /// operand, and no handle to an added one may be used afterwards.
    pub unsafe fn restore(self) {
        // SAFETY: the snapshot is live, and the caller vouches for the function.
        unsafe { culprit_restore_snapshot(self.0) };
    }
}

impl Drop for Snapshot<'_> {
    fn drop(&mut self) {
        // SAFETY: the shim made it, and nothing else owns it.
        unsafe { culprit_drop_snapshot(self.0) };
    }
}
