//! Functions and their blocks.

use llvm_sys::core::*;
use llvm_sys::prelude::{LLVMMetadataRef, LLVMValueRef};
use llvm_sys::{LLVMAttributeFunctionIndex, LLVMAttributeReturnIndex, LLVMLinkage};

use super::debug::DebugNode;
use super::handle::{Block, Function, Value, linked_list};
use super::shim::{self, Text};

pub(super) fn attribute_kind(name: &str) -> u32 {
    // SAFETY: the pointer and length describe `name`.
    unsafe { LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()) }
}

impl<'m> Function<'m> {
    pub fn value(self) -> Value<'m> {
        self.0
    }

    fn raw(self) -> LLVMValueRef {
        self.0.0
    }

    pub fn is_defined(self) -> bool {
        self.blocks().next().is_some()
    }

    /// Whether its code goes into this object, and is not there only to be inlined.
    pub fn is_emitted(self) -> bool {
        // SAFETY: it is a function.
        self.is_defined()
            && unsafe { LLVMGetLinkage(self.raw()) } != LLVMLinkage::LLVMAvailableExternallyLinkage
    }

    pub fn is_intrinsic(self) -> bool {
        // SAFETY: it is a function.
        unsafe { LLVMGetIntrinsicID(self.raw()) != 0 }
    }

    /// Whether it has one of LLVM's own attributes, such as `naked`.
    pub fn has_attribute(self, name: &str) -> bool {
        let kind = attribute_kind(name);
        // SAFETY: it is a function, and LLVM knows the kind.
        kind != 0
            && !unsafe { LLVMGetEnumAttributeAtIndex(self.raw(), LLVMAttributeFunctionIndex, kind) }
                .is_null()
    }

    /// Whether it has an attribute of the form `"key"="value"`.
    pub fn has_setting(self, key: &str) -> bool {
        let (index, length) = (LLVMAttributeFunctionIndex, key.len() as u32);
        // SAFETY: it is a function, and the pointer and length describe `key`.
        !unsafe { LLVMGetStringAttributeAtIndex(self.raw(), index, key.as_ptr().cast(), length) }
            .is_null()
    }

    pub fn parameters(self) -> impl Iterator<Item = Value<'m>> {
        // SAFETY: it is a function, and the list holds its parameters.
        unsafe { linked_list(LLVMGetFirstParam(self.raw()), |item| LLVMGetNextParam(item)) }
            .map(Value::new)
    }

    /// In layout order, the entry first.
    pub fn blocks(self) -> impl Iterator<Item = Block<'m>> {
        // SAFETY: it is a function, and the list holds its blocks.
        unsafe {
            linked_list(LLVMGetFirstBasicBlock(self.raw()), |item| LLVMGetNextBasicBlock(item))
        }
        .map(Block::new)
    }

    pub fn instructions(self) -> impl Iterator<Item = Value<'m>> {
        self.blocks().flat_map(Block::instructions)
    }

    /// The address and description of each declared variable and parameter.
    pub fn variables(self) -> impl Iterator<Item = (Value<'m>, DebugNode<'m>)> {
        type Found = Vec<(LLVMValueRef, LLVMMetadataRef)>;
        extern "C" fn visit(found: &mut Found, address: LLVMValueRef, variable: LLVMMetadataRef) {
            found.push((address, variable));
        }
        let mut found = Found::new();
        // SAFETY: it is a function, and the shim only hands `found` back to `visit`.
        unsafe { shim::culprit_each_variable(self.raw(), &mut found, visit) };
        found.into_iter().filter_map(|(address, variable)| {
            Value::present(address).zip(DebugNode::present(variable))
        })
    }

    /// What LLVM's verifier objects to.
    pub fn problems(self) -> Option<String> {
        unsafe extern "C" fn complain(problems: &mut Option<String>, text: Text) {
            // SAFETY: the shim keeps the text until this returns.
            *problems = Some(String::from_utf8_lossy(unsafe { text.bytes() }).into_owned());
        }
        let mut problems = None;
        // SAFETY: it is a function, and the shim only hands `problems` back to `complain`.
        unsafe { shim::culprit_verify(self.raw(), &mut problems, complain) };
        problems
    }

    /// Renames it in the debug information.
    pub fn set_frame_name(self, name: &str) {
        // SAFETY: it is a function, and the pointer and length describe `name`.
        unsafe { shim::culprit_set_frame_name(self.raw(), name.as_ptr(), name.len()) };
    }

    /// Promises the optimizer that it touches no memory that the program can reach.
    pub fn set_only_inaccessible_memory(self) {
        // SAFETY: it is a function.
        unsafe { shim::culprit_set_only_inaccessible_memory(self.raw()) };
    }
}

impl<'m> Block<'m> {
    /// The block as the value that terminators use, which has its name.
    pub fn value(self) -> Value<'m> {
        // SAFETY: the block is live.
        Value::new(unsafe { LLVMBasicBlockAsValue(self.0) })
    }

    pub fn instructions(self) -> impl Iterator<Item = Value<'m>> {
        // SAFETY: the block is live.
        let first = Value::present(unsafe { LLVMGetFirstInstruction(self.0) });
        std::iter::successors(first, |instruction| instruction.next())
    }

    /// The first instruction that others may be put before.
    pub fn first_code(self) -> Option<Value<'m>> {
        self.instructions()
            .find(|each| !each.is_a(LLVMIsAPHINode) && !each.is_a(LLVMIsALandingPadInst))
    }

    pub fn terminator(self) -> Value<'m> {
        // SAFETY: the block is live.
        Value::new(unsafe { LLVMGetLastInstruction(self.0) })
    }
}

impl<'m> Value<'m> {
    /// The function that an instruction or a parameter belongs to.
    pub fn function(self) -> Option<Function<'m>> {
        // SAFETY: each getter follows the test of its class.
        let raw = unsafe {
            match self.block() {
                Some(block) => LLVMGetBasicBlockParent(block.0),
                None => self.is_a(LLVMIsAArgument).then(|| LLVMGetParamParent(self.0))?,
            }
        };
        Some(Function(Value::new(raw)))
    }

    /// This instruction, or if nothing may come before it, the first that something may.
    pub fn insertion_point(self) -> Self {
        let is_pinned = self.is_a(LLVMIsAPHINode) || self.is_a(LLVMIsALandingPadInst);
        self.block().filter(|_| is_pinned).and_then(Block::first_code).unwrap_or(self)
    }

    /// Whether a call gives an argument one of LLVM's own attributes, such as `sret`.
    pub fn passes_with(self, argument: u32, attribute: &str) -> bool {
        self.has_call_attribute(argument + 1, attribute)
    }

    pub fn returns_with(self, attribute: &str) -> bool {
        self.has_call_attribute(LLVMAttributeReturnIndex, attribute)
    }

    fn has_call_attribute(self, slot: u32, name: &str) -> bool {
        let is_call = self.is_a(LLVMIsACallInst) || self.is_a(LLVMIsAInvokeInst);
        // SAFETY: it is a call.
        is_call
            && !unsafe { LLVMGetCallSiteEnumAttribute(self.0, slot, attribute_kind(name)) }
                .is_null()
    }
}
