//! Instructions, constants, parameters and globals. [`Value::operation`] tells which.

use std::borrow::Cow;

use llvm_sys::core::*;
use llvm_sys::prelude::LLVMValueRef;

use super::debug::{DebugFile, DebugNode, Location};
use super::handle::{Block, Function, Type, Value, linked_list};
use super::operation::Operation;
use super::shim::{self, Text};
use super::types::Layout;

/// LLVM's fixed number for `!nosanitize`, looked up once.
pub(super) fn nosanitize_kind() -> u32 {
    static KIND: std::sync::OnceLock<u32> = std::sync::OnceLock::new();
    const NAME: &str = "nosanitize";
    // SAFETY: the pointer and length describe `NAME`.
    *KIND.get_or_init(|| unsafe { LLVMGetMDKindID(NAME.as_ptr().cast(), NAME.len() as u32) })
}

impl<'m> Value<'m> {
    pub(super) fn is_a(self, class: unsafe extern "C" fn(LLVMValueRef) -> LLVMValueRef) -> bool {
        // SAFETY: the `LLVMIsA` functions take any live value.
        !unsafe { class(self.0) }.is_null()
    }

    pub fn is_instruction(self) -> bool {
        self.is_a(LLVMIsAInstruction)
    }

    pub fn is_constant(self) -> bool {
        self.is_a(LLVMIsAConstant)
    }

    pub fn as_function(self) -> Option<Function<'m>> {
        self.is_a(LLVMIsAFunction).then_some(Function(self))
    }

    pub fn name(self) -> Cow<'m, str> {
        let mut length = 0;
        // SAFETY: any live value has a name, and the pass renames nothing.
        let bytes = unsafe { Text::new(LLVMGetValueName2(self.0, &mut length), length).bytes() };
        String::from_utf8_lossy(bytes)
    }

    pub fn type_of(self) -> Type<'m> {
        // SAFETY: any live value has a type.
        Type::new(unsafe { LLVMTypeOf(self.0) })
    }

    /// The width of an integer.
    pub fn bits(self) -> Option<u32> {
        match self.type_of().layout() {
            Layout::Integer { bits } => Some(bits),
            _ => None,
        }
    }

    pub fn is_pointer(self) -> bool {
        self.type_of().layout() == Layout::Pointer
    }

    /// An integer constant, sign-extended.
    pub fn integer(self) -> Option<i64> {
        let fits = self.is_a(LLVMIsAConstantInt) && self.bits().is_some_and(|bits| bits <= 64);
        // SAFETY: it is an integer constant that fits.
        fits.then(|| unsafe { LLVMConstIntGetSExtValue(self.0) })
    }

    pub fn operand_count(self) -> u32 {
        // SAFETY: users have operands.
        if self.is_a(LLVMIsAUser) { unsafe { LLVMGetNumOperands(self.0) as u32 } } else { 0 }
    }

    pub fn operand(self, index: u32) -> Self {
        assert!(index < self.operand_count(), "no operand {index}");
        // SAFETY: it has that operand.
        Self::new(unsafe { LLVMGetOperand(self.0, index) })
    }

    pub fn operands(self) -> impl Iterator<Item = Self> {
        (0..self.operand_count()).map(move |index| self.operand(index))
    }

    /// Once for each use. Only for instructions, parameters and globals: constants are shared.
    pub fn users(self) -> impl Iterator<Item = Self> {
        let is_shared = self.is_constant() && !self.is_a(LLVMIsAGlobalValue);
        // SAFETY: the value keeps a list of uses, each of which has a user.
        unsafe {
            let first = if is_shared { std::ptr::null_mut() } else { LLVMGetFirstUse(self.0) };
            linked_list(first, |item| LLVMGetNextUse(item)).map(|item| Self::new(LLVMGetUser(item)))
        }
    }

    /// The instructions that name a global, directly or within a constant expression.
    pub fn instructions_using(self) -> Vec<Self> {
        let (mut found, mut pending) = (Vec::new(), vec![self]);
        while let Some(value) = pending.pop() {
            // SAFETY: globals and constant expressions keep lists of uses, each of which has a user.
            let users = unsafe {
                linked_list(LLVMGetFirstUse(value.0), |item| LLVMGetNextUse(item))
                    .map(|item| Self::new(LLVMGetUser(item)))
            };
            for user in users {
                if user.is_instruction() {
                    found.push(user);
                } else if user.is_a(LLVMIsAConstantExpr) {
                    pending.push(user);
                }
            }
        }
        found
    }

    pub fn block(self) -> Option<Block<'m>> {
        // SAFETY: it is an instruction.
        self.is_instruction().then(|| Block::new(unsafe { LLVMGetInstructionParent(self.0) }))
    }

    pub fn next(self) -> Option<Self> {
        // SAFETY: it is an instruction.
        Self::present(self.is_instruction().then(|| unsafe { LLVMGetNextInstruction(self.0) })?)
    }

    /// Whether it is part of a sanitizer's check or of a probe.
    pub fn is_instrumentation(self) -> bool {
        // SAFETY: it is an instruction.
        self.is_instruction() && !unsafe { LLVMGetMetadata(self.0, nosanitize_kind()) }.is_null()
    }

    /// `None` for what the compiler made up.
    pub fn location(self) -> Option<Location<'m>> {
        let (mut line, mut column) = (0, 0);
        // SAFETY: it is an instruction.
        let file = self
            .is_instruction()
            .then(|| unsafe { shim::culprit_location(self.0, &mut line, &mut column) })?;
        let file = DebugFile::present(file).filter(|_| line != 0)?;
        Some(Location { file, line, column })
    }

    /// The description of a function or a global variable.
    pub fn debug_node(self) -> Option<DebugNode<'m>> {
        // SAFETY: the shim takes any live value.
        DebugNode::present(unsafe { shim::culprit_global_node(self.0) })
    }

    /// The function that it calls by name.
    pub fn callee(self) -> Option<Function<'m>> {
        let Operation::Call { callee } = self.operation() else { return None };
        callee.as_function()
    }

    pub fn is_assembly(self) -> bool {
        matches!(self.operation(), Operation::Call { callee } if callee.is_a(LLVMIsAInlineAsm))
    }

    /// A call's arguments.
    pub fn arguments(self) -> impl Iterator<Item = Self> {
        let is_call = matches!(self.operation(), Operation::Call { .. });
        // SAFETY: it is a call.
        let count = if is_call { unsafe { LLVMGetNumArgOperands(self.0) } } else { 0 };
        (0..count).map(move |index| self.operand(index))
    }

    /// How many of a call's arguments come before any `...`.
    pub fn fixed_argument_count(self) -> usize {
        assert!(matches!(self.operation(), Operation::Call { .. }), "not a call");
        // SAFETY: it is a call.
        unsafe { LLVMCountParamTypes(LLVMGetCalledFunctionType(self.0)) as usize }
    }

    pub fn is_musttail(self) -> bool {
        // SAFETY: the shim takes any live value.
        unsafe { shim::culprit_is_musttail(self.0) }
    }

    /// A phi's values, each with the block that it comes from.
    pub fn incoming(self) -> impl Iterator<Item = (Self, Block<'m>)> {
        let count = if self.is_a(LLVMIsAPHINode) { self.operand_count() } else { 0 };
        // SAFETY: it is a phi with that many entries.
        let block = move |index| Block::new(unsafe { LLVMGetIncomingBlock(self.0, index) });
        (0..count).map(move |index| (self.operand(index), block(index)))
    }

    /// A terminator's targets. A branch has true and then false; a switch, its default first.
    pub fn successors(self) -> impl Iterator<Item = Block<'m>> {
        let is_terminator = self.is_a(LLVMIsATerminatorInst);
        // SAFETY: it is a terminator.
        let count = if is_terminator { unsafe { LLVMGetNumSuccessors(self.0) } } else { 0 };
        // SAFETY: it has that many successors.
        (0..count).map(move |index| Block::new(unsafe { LLVMGetSuccessor(self.0, index) }))
    }

    /// A switch's labels, in the order of its successors after the default.
    pub fn cases(self) -> impl Iterator<Item = Self> {
        let count = if self.is_a(LLVMIsASwitchInst) { self.successors().count() - 1 } else { 0 };
        // SAFETY: it is a switch with that many cases.
        (0..count as u32)
            .map(move |index| Self::new(unsafe { shim::culprit_case_value(self.0, index) }))
    }

    /// What a constant global holds.
    pub fn constant_contents(self) -> Option<Self> {
        // SAFETY: it is a global variable.
        unsafe {
            let is_constant = self.is_a(LLVMIsAGlobalVariable) && LLVMIsGlobalConstant(self.0) != 0;
            Self::present(is_constant.then(|| LLVMGetInitializer(self.0))?)
        }
    }

    /// The bytes of a constant array of `char`.
    pub fn string(self) -> Option<&'m [u8]> {
        let mut length = 0;
        // SAFETY: it is a constant string, which lives as long as the context.
        unsafe {
            let is_string =
                self.is_a(LLVMIsAConstantDataArray) && LLVMIsConstantString(self.0) != 0;
            is_string.then(|| Text::new(LLVMGetAsString(self.0, &mut length), length).bytes())
        }
    }

    /// Makes this instruction use `new` wherever it used `old`.
    pub fn substitute(self, old: Self, new: Self) {
        assert!(self.is_instruction() && old.type_of() == new.type_of(), "cannot substitute");
        for index in (0..self.operand_count()).filter(|index| self.operand(*index) == old) {
            // SAFETY: the operand exists and keeps its type.
            unsafe { LLVMSetOperand(self.0, index, new.0) };
        }
    }

    /// Brings a copy of an instruction up to date.
    pub fn take_operands_of(self, original: Self) {
        for (operand, index) in original.operands().zip(0..) {
            assert!(self.operand(index).type_of() == operand.type_of(), "not a copy");
            // SAFETY: the operand exists and keeps its type.
            unsafe { LLVMSetOperand(self.0, index, operand.0) };
        }
    }

    /// Makes everything that uses this value use `new`.
    pub fn replace_uses(self, new: Self) {
        assert!(self.type_of() == new.type_of(), "the replacement has another type");
        // SAFETY: both are live and of one type.
        unsafe { LLVMReplaceAllUsesWith(self.0, new.0) };
    }

    pub fn set_successor(self, index: usize, target: Block<'m>) {
        assert!(self.successors().nth(index).is_some(), "no successor {index}");
        // SAFETY: it is a terminator with that successor.
        unsafe { LLVMSetSuccessor(self.0, index as u32, target.0) };
    }
}
