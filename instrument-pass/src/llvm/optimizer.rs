//! What the optimizer and the code generator will make of a module.

use llvm_sys::LLVMLinkage;
use llvm_sys::core::*;
use llvm_sys::debuginfo::LLVMStripModuleDebugInfo;
use llvm_sys::prelude::LLVMValueRef;
use llvm_sys::transforms::pass_builder::*;

use super::handle::{Function, Value};
use super::module::Module;

unsafe extern "C" {
    fn culprit_is_library_function(function: LLVMValueRef) -> bool;
    fn culprit_needs_immediate(call: LLVMValueRef, argument: u32) -> bool;
    fn culprit_make_weak(declaration: LLVMValueRef);
}

impl Module<'_> {
    /// Makes a copy, lets `prepare` change it, inlines and folds in it as the highest optimization
    /// level does, and gives what is left to `inspect`.
    pub fn rehearse<T>(
        &self,
        prepare: impl FnOnce(&Module),
        inspect: impl FnOnce(&Module) -> T,
    ) -> T {
        const PASSES: &std::ffi::CStr = c"thinlto-pre-link<O3>,elim-avail-extern,globaldce";
        // SAFETY: the copy is ours alone, and neither closure can keep a handle into it.
        unsafe {
            let copy = LLVMCloneModule(self.raw());
            LLVMStripModuleDebugInfo(copy);
            prepare(&Module::borrow(copy));
            let options = LLVMCreatePassBuilderOptions();
            let error = LLVMRunPasses(copy, PASSES.as_ptr(), std::ptr::null_mut(), options);
            LLVMDisposePassBuilderOptions(options);
            assert!(error.is_null(), "LLVM does not know the passes {PASSES:?}");
            let found = inspect(&Module::borrow(copy));
            LLVMDisposeModule(copy);
            found
        }
    }
}

impl Function<'_> {
    /// Whether LLVM knows it by name, and so may fold calls to it, or make new ones.
    pub fn is_library_function(self) -> bool {
        // SAFETY: it is a function.
        unsafe { culprit_is_library_function(self.0.0) }
    }

    /// Gives this object a copy of its own of a function that was there only to be inlined.
    pub fn make_internal(self) {
        assert!(self.is_defined(), "it has no body");
        // SAFETY: it is a function with a body.
        unsafe { LLVMSetLinkage(self.0.0, LLVMLinkage::LLVMInternalLinkage) };
    }
}

impl Value<'_> {
    /// Whether it is a function or variable that the linker must find in another object.
    pub fn is_required_import(self) -> bool {
        // SAFETY: it is a global.
        self.is_a(LLVMIsAGlobalValue)
            && unsafe {
                LLVMIsDeclaration(self.0) != 0
                    && LLVMGetLinkage(self.0) == LLVMLinkage::LLVMExternalLinkage
            }
    }

    /// Whether it is a global that no other object can name.
    pub fn is_internal(self) -> bool {
        // SAFETY: it is a global.
        self.is_a(LLVMIsAGlobalValue)
            && unsafe { LLVMGetLinkage(self.0) } == LLVMLinkage::LLVMInternalLinkage
    }

    /// Lets the linker leave an import undefined, and the code generator emit calls to it.
    pub fn make_optional(self) {
        assert!(self.is_required_import(), "not an import");
        // SAFETY: it is a declaration.
        unsafe { culprit_make_weak(self.0) };
    }

    /// The arguments of inline assembly that must be constants by the time code is generated.
    pub fn immediate_arguments(self) -> impl Iterator<Item = Self> {
        // SAFETY: only a call has arguments.
        let is_immediate = move |index| unsafe { culprit_needs_immediate(self.0, index) };
        self.arguments().zip(0..).filter(move |(_, index)| is_immediate(*index)).map(|(it, _)| it)
    }
}
