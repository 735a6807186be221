//! Copying a function to make its traced twin, and what else only twins need of LLVM.

use llvm_sys::LLVMLinkage;
use llvm_sys::core::*;
use llvm_sys::prelude::{LLVMModuleRef, LLVMTypeRef, LLVMValueRef};
use llvm_sys::target::{LLVMABIAlignmentOfType, LLVMGetModuleDataLayout, LLVMStoreSizeOfType};
use rustc_hash::FxHashMap;

use super::builder::Builder;
use super::handle::{Function, Type, Value};
use super::module::Module;
use super::operation::Operation;

type Pairs = Vec<(LLVMValueRef, LLVMValueRef)>;

#[expect(improper_ctypes, reason = "to the shim, the sink is an opaque pointer")]
unsafe extern "C" {
    fn culprit_make_twin(
        function: LLVMValueRef,
        sink: &mut Pairs,
        pair: extern "C" fn(&mut Pairs, LLVMValueRef, LLVMValueRef),
    ) -> LLVMValueRef;
    fn culprit_join_twins(pairs: *const [LLVMValueRef; 2], count: usize);
    fn culprit_finish_twins(module: LLVMModuleRef, switch: LLVMValueRef);
    fn culprit_defines_symbol(call: LLVMValueRef) -> bool;
    fn culprit_is_twin(value: LLVMValueRef) -> bool;
    fn culprit_as_word(before: LLVMValueRef, value: LLVMValueRef) -> LLVMValueRef;
    fn culprit_choice_of(phi: LLVMValueRef) -> LLVMValueRef;
    fn culprit_after_call(call: LLVMValueRef) -> LLVMValueRef;
    fn culprit_passed_by_value(call_or_function: LLVMValueRef, index: u32) -> LLVMTypeRef;
}

/// An unoptimized copy of a function, without debug information.
pub struct Twin<'m> {
    pub function: Function<'m>,
    copies: FxHashMap<Value<'m>, Value<'m>>,
}

impl<'m> Twin<'m> {
    pub fn new(original: Function<'m>) -> Self {
        extern "C" fn pair(pairs: &mut Pairs, original: LLVMValueRef, copy: LLVMValueRef) {
            pairs.push((original, copy));
        }
        let mut pairs = Pairs::new();
        // SAFETY: it is a function, and the shim only hands `pairs` back to `pair`.
        let twin = unsafe { culprit_make_twin(original.value().0, &mut pairs, pair) };
        let copies = pairs.into_iter().map(|(from, to)| (Value::new(from), Value::new(to)));
        Self { function: Function(Value::new(twin)), copies: copies.collect() }
    }

    /// What stands in the twin for one of the original's values.
    pub fn copy_of(&self, original: Value<'m>) -> Value<'m> {
        self.copies.get(&original).copied().unwrap_or(original)
    }

    /// Erases a twin that nothing calls yet.
    pub fn discard(self) {
        // SAFETY: the handles to it and its instructions end with `self`.
        unsafe { LLVMDeleteFunction(self.function.value().0) };
    }
}

impl<'m> Module<'m> {
    /// Takes each original with its twin.
    pub fn join_twins(&self, pairs: &[[Function<'m>; 2]]) {
        let pairs: Vec<_> = pairs.iter().map(|pair| pair.map(|each| each.value().0)).collect();
        // SAFETY: the pointer and count describe `pairs`, which holds functions.
        unsafe { culprit_join_twins(pairs.as_ptr(), pairs.len()) };
    }

    /// Makes the originals jump to their twins while the byte `switch` is not zero.
    pub fn finish_twins(&self, switch: Value<'m>) {
        assert!(switch.is_constant(), "not a global");
        // SAFETY: the module is live, and the switch is a constant.
        unsafe { culprit_finish_twins(self.raw(), switch.0) };
    }

    /// How many bytes a store of the type writes.
    pub fn stored_bytes(&self, of: Type<'m>) -> u64 {
        // SAFETY: the type is measured only if it has a size.
        unsafe {
            let layout = LLVMGetModuleDataLayout(self.raw());
            if LLVMTypeIsSized(of.0) == 0 { 0 } else { LLVMStoreSizeOfType(layout, of.0) }
        }
    }

    pub fn alignment_of(&self, of: Type<'m>) -> u32 {
        assert!(self.stored_bytes(of) > 0, "the type has no size");
        // SAFETY: it has a size.
        unsafe { LLVMABIAlignmentOfType(LLVMGetModuleDataLayout(self.raw()), of.0) }
    }
}

impl Type<'_> {
    /// Whether it is an integer, a pointer, a `float` or a `double`.
    pub fn is_scalar(self) -> bool {
        use llvm_sys::LLVMTypeKind::*;
        // SAFETY: the type is live.
        let kind = unsafe { LLVMGetTypeKind(self.0) };
        matches!(
            kind,
            LLVMIntegerTypeKind | LLVMPointerTypeKind | LLVMFloatTypeKind | LLVMDoubleTypeKind
        )
    }
}

impl Function<'_> {
    pub fn is_twin(self) -> bool {
        // SAFETY: the shim takes any live value.
        unsafe { culprit_is_twin(self.value().0) }
    }

    /// Whether the optimizer may drop it once its calls are inlined.
    pub fn is_discardable(self) -> bool {
        // SAFETY: it is a function.
        let linkage = unsafe { LLVMGetLinkage(self.value().0) };
        linkage != LLVMLinkage::LLVMExternalLinkage && linkage != LLVMLinkage::LLVMWeakAnyLinkage
    }
}

impl<'m> Value<'m> {
    fn is_call(self) -> bool {
        matches!(self.operation(), Operation::Call { .. })
    }

    pub fn is_invoke(self) -> bool {
        self.is_a(LLVMIsAInvokeInst)
    }

    pub fn is_landing_pad(self) -> bool {
        self.is_a(LLVMIsALandingPadInst)
    }

    pub fn is_computed_goto(self) -> bool {
        self.is_a(LLVMIsAIndirectBrInst)
    }

    pub fn is_unreachable(self) -> bool {
        self.is_a(LLVMIsAUnreachableInst)
    }

    /// Whether it is assembly that names a label or a symbol.
    pub fn defines_symbol(self) -> bool {
        // SAFETY: it is a call.
        self.is_call() && unsafe { culprit_defines_symbol(self.0) }
    }

    /// The field that an `extractvalue` takes.
    pub fn extracted_field(self) -> Option<u32> {
        // SAFETY: it is such an instruction, which has at least one index.
        self.is_a(LLVMIsAExtractValueInst).then(|| unsafe { *LLVMGetIndices(self.0) })
    }

    /// The struct that a call or a function passes by value in a place.
    pub fn passed_by_value(self, index: usize) -> Option<Type<'m>> {
        assert!(self.is_call() || self.as_function().is_some(), "it has no parameters");
        // SAFETY: it is a call or a function, and a place that it lacks has no attributes.
        let passed = unsafe { culprit_passed_by_value(self.0, index as u32) };
        (!passed.is_null()).then(|| Type::new(passed))
    }

    /// Makes a phi that gives the number of the value that this phi chose.
    pub fn make_choice(self) -> Self {
        assert!(self.is_a(LLVMIsAPHINode), "not a phi");
        // SAFETY: it is a phi.
        Self::new(unsafe { culprit_choice_of(self.0) })
    }

    /// Makes a place that is reached just when this call has returned.
    pub fn make_continuation(self) -> Self {
        assert!(self.is_invoke() || self.is_call() && self.next().is_some(), "not a call");
        // SAFETY: it is a call, and a plain one has a next instruction.
        Self::new(unsafe { culprit_after_call(self.0) })
    }
}

impl<'m> Builder<'_, 'm> {
    /// The low 64 bits of an integer, pointer or float, computed before `next`.
    pub fn as_word(&self, next: Value<'m>, value: Value<'m>) -> Option<Value<'m>> {
        assert!(next.is_instruction(), "not an instruction");
        // SAFETY: an instruction, and any value.
        Value::present(unsafe { culprit_as_word(next.0, value.0) })
    }
}
