//! IR types.

use std::ffi::CStr;

use llvm_sys::LLVMTypeKind;
use llvm_sys::core::*;

use super::handle::Type;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Layout<'m> {
    Integer { bits: u32 },
    Real,
    Pointer,
    Array { element: Type<'m>, length: u64 },
    Struct,
    Other,
}

impl<'m> Type<'m> {
    pub fn layout(self) -> Layout<'m> {
        use LLVMTypeKind::*;
        // SAFETY: the type is live, and each getter follows the test of its kind.
        unsafe {
            match LLVMGetTypeKind(self.0) {
                LLVMIntegerTypeKind => Layout::Integer { bits: LLVMGetIntTypeWidth(self.0) },
                LLVMHalfTypeKind | LLVMFloatTypeKind | LLVMDoubleTypeKind
                | LLVMX86_FP80TypeKind | LLVMFP128TypeKind => Layout::Real,
                LLVMPointerTypeKind => Layout::Pointer,
                LLVMArrayTypeKind => Layout::Array {
                    element: Self::new(LLVMGetElementType(self.0)),
                    length: LLVMGetArrayLength2(self.0),
                },
                LLVMStructTypeKind => Layout::Struct,
                _ => Layout::Other,
            }
        }
    }

    /// As in `struct.node` or `union.anon.3`.
    pub fn struct_name(self) -> Option<&'m str> {
        // SAFETY: it is a struct, and types keep their names.
        let name = (self.layout() == Layout::Struct).then(|| unsafe { LLVMGetStructName(self.0) });
        // SAFETY: a name that is not null ends in a zero.
        name.filter(|name| !name.is_null())
            .and_then(|name| unsafe { CStr::from_ptr(name) }.to_str().ok())
    }

    pub fn field(self, index: u32) -> Option<Self> {
        // SAFETY: it is a struct with that field.
        unsafe {
            let exists =
                self.layout() == Layout::Struct && index < LLVMCountStructElementTypes(self.0);
            exists.then(|| Self::new(LLVMStructGetTypeAtIndex(self.0, index)))
        }
    }
}
