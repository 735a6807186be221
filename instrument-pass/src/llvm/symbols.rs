//! The names by which the linker knows a module's functions and variables.

use std::ffi::CString;

use llvm_sys::core::*;
use llvm_sys::{LLVMLinkage, LLVMVisibility};

use super::Value;

impl Value<'_> {
    /// Whether it is a function or variable that this module defines for others, in a way that an
    /// alias can follow.
    pub fn is_public_definition(self) -> bool {
        use LLVMLinkage::*;
        // SAFETY: it is a global object.
        self.is_a(LLVMIsAGlobalObject)
            && unsafe {
                LLVMIsDeclaration(self.0) == 0
                    && matches!(LLVMGetLinkage(self.0), LLVMExternalLinkage | LLVMWeakAnyLinkage)
            }
    }

    /// Gives a public definition a second name, within its executable or library.
    pub fn add_hidden_alias(self, name: &str, is_weak: bool) {
        assert!(self.is_public_definition(), "nothing to alias");
        let name = CString::new(name).expect("a symbol has no zero");
        // SAFETY: it is a global object of a live module, and the name ends in a zero.
        unsafe {
            let (module, of) = (LLVMGetGlobalParent(self.0), LLVMGlobalGetValueType(self.0));
            let alias = LLVMAddAlias2(module, of, 0, self.0, name.as_ptr());
            LLVMSetVisibility(alias, LLVMVisibility::LLVMHiddenVisibility);
            if is_weak {
                LLVMSetLinkage(alias, LLVMLinkage::LLVMWeakAnyLinkage);
            }
        }
    }

    pub fn is_weak_definition(self) -> bool {
        // SAFETY: it is a global object.
        self.is_public_definition()
            && unsafe { LLVMGetLinkage(self.0) } == LLVMLinkage::LLVMWeakAnyLinkage
    }

    /// Takes a public definition's name away from the linker.
    pub fn make_static(self) {
        assert!(self.is_public_definition(), "not public");
        // SAFETY: it is a global object.
        unsafe { LLVMSetLinkage(self.0, LLVMLinkage::LLVMInternalLinkage) };
    }
}
