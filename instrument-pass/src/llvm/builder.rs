//! Emits the instructions of probes, each marked so that sanitizers leave it alone.

use culprit_format::sites::Relation;
use inkwell::IntPredicate;
use inkwell::basic_block::BasicBlock;
use inkwell::builder::BuilderError;
use inkwell::values::{
    AsValueRef, BasicMetadataValueEnum, InstructionValue, IntValue, PointerValue,
};
use llvm_sys::core::*;

use super::module::wrap;
use super::value::nosanitize_kind;
use super::{Block, Function, Module, Type, Value, shim};

pub struct Builder<'a, 'm> {
    module: &'a Module<'m>,
    inner: inkwell::builder::Builder<'m>,
    empty_node: Value<'m>,
}

fn integer(value: Value<'_>) -> IntValue<'_> {
    value.basic().into_int_value()
}

fn pointer(value: Value<'_>) -> PointerValue<'_> {
    value.basic().into_pointer_value()
}

fn instruction(value: Value<'_>) -> InstructionValue<'_> {
    assert!(value.is_instruction(), "not an instruction");
    // SAFETY: it is a live instruction.
    unsafe { InstructionValue::new(value.0) }
}

fn basic_block(block: Block<'_>) -> BasicBlock<'_> {
    // SAFETY: the block is live.
    unsafe { BasicBlock::new(block.0) }.expect("a block")
}

impl<'a, 'm> Builder<'a, 'm> {
    pub fn new(module: &'a Module<'m>) -> Self {
        let context = module.context();
        Self {
            module,
            inner: context.create_builder(),
            empty_node: wrap(context.metadata_node(&[])),
        }
    }

    /// What follows goes before `next`, and takes its source location.
    pub fn before(&self, next: Value<'m>) {
        self.inner.position_before(&instruction(next));
    }

    /// What follows goes into the entry block of a function that had no body.
    pub fn start_body(&self, function: Function<'m>) {
        self.inner
            .position_at_end(self.module.context().append_basic_block(function.inkwell(), ""));
        self.inner.unset_current_debug_location();
    }

    /// What follows goes into a new block, laid out before `next`.
    pub fn start_block(&self, next: Block<'m>) -> Block<'m> {
        let block = self.module.context().prepend_basic_block(basic_block(next), "");
        self.inner.position_at_end(block);
        Block::new(block.as_mut_ptr())
    }

    fn built(&self, result: Result<impl AsValueRef, BuilderError>) -> Value<'m> {
        let value = wrap(result.expect("the builder has a position"));
        if value.is_instruction() {
            // SAFETY: it is an instruction, and the node is a metadata value.
            unsafe { LLVMSetMetadata(value.0, nosanitize_kind(), self.empty_node.0) };
        }
        value
    }

    /// Compares integers or pointers.
    pub fn compare(
        &self,
        left: Value<'m>,
        relation: Relation,
        right: Value<'m>,
        signed: bool,
    ) -> Value<'m> {
        let predicate = match (relation, signed) {
            (Relation::Equal, _) => IntPredicate::EQ,
            (Relation::NotEqual, _) => IntPredicate::NE,
            (Relation::Less, true) => IntPredicate::SLT,
            (Relation::Less, false) => IntPredicate::ULT,
            (Relation::LessOrEqual, true) => IntPredicate::SLE,
            (Relation::LessOrEqual, false) => IntPredicate::ULE,
            (Relation::Greater, true) => IntPredicate::SGT,
            (Relation::Greater, false) => IntPredicate::UGT,
            (Relation::GreaterOrEqual, true) => IntPredicate::SGE,
            (Relation::GreaterOrEqual, false) => IntPredicate::UGE,
        };
        if left.is_pointer() {
            self.built(self.inner.build_int_compare(predicate, pointer(left), pointer(right), ""))
        } else {
            self.built(self.inner.build_int_compare(predicate, integer(left), integer(right), ""))
        }
    }

    pub fn is_zero(&self, value: Value<'m>) -> Value<'m> {
        self.compare(value, Relation::Equal, self.module.constant(value.type_of(), 0), false)
    }

    /// Extends or truncates an integer.
    pub fn resize(&self, value: Value<'m>, to: Type<'m>, signed: bool) -> Value<'m> {
        if value.type_of() == to {
            return value;
        }
        let to = to.basic().into_int_type();
        self.built(self.inner.build_int_cast_sign_flag(integer(value), to, signed, ""))
    }

    pub fn add(&self, left: Value<'m>, right: Value<'m>) -> Value<'m> {
        self.built(self.inner.build_int_add(integer(left), integer(right), ""))
    }

    pub fn multiply(&self, left: Value<'m>, right: Value<'m>) -> Value<'m> {
        self.built(self.inner.build_int_mul(integer(left), integer(right), ""))
    }

    pub fn xor(&self, left: Value<'m>, right: Value<'m>) -> Value<'m> {
        self.built(self.inner.build_xor(integer(left), integer(right), ""))
    }

    pub fn or(&self, left: Value<'m>, right: Value<'m>) -> Value<'m> {
        self.built(self.inner.build_or(integer(left), integer(right), ""))
    }

    pub fn not(&self, value: Value<'m>) -> Value<'m> {
        self.built(self.inner.build_not(integer(value), ""))
    }

    /// The address `bytes` past `base`.
    pub fn offset(&self, base: Value<'m>, bytes: Value<'m>) -> Value<'m> {
        let byte = self.module.context().i8_type();
        // SAFETY: one index suits any element type.
        self.built(unsafe { self.inner.build_gep(byte, pointer(base), &[integer(bytes)], "") })
    }

    /// A volatile load.
    pub fn load(&self, of: Type<'m>, address: Value<'m>) -> Value<'m> {
        let load = self.built(self.inner.build_load(of.basic(), pointer(address), ""));
        // SAFETY: it is a load.
        unsafe { LLVMSetVolatile(load.0, 1) };
        load
    }

    /// A volatile store.
    pub fn store(&self, address: Value<'m>, value: Value<'m>) {
        let store = self.built(self.inner.build_store(pointer(address), value.basic()));
        // SAFETY: it is a store.
        unsafe { LLVMSetVolatile(store.0, 1) };
    }

    pub fn call(&self, callee: Function<'m>, arguments: &[Value<'m>]) -> Value<'m> {
        let callee = callee.inkwell();
        let arguments: Vec<BasicMetadataValueEnum> =
            arguments.iter().map(|each| each.basic().into()).collect();
        let call = self.inner.build_call(callee, &arguments, "");
        self.built(call.inspect(|call| call.set_call_convention(callee.get_call_conventions())))
    }

    pub fn phi(&self, incoming: [(Value<'m>, Block<'m>); 2]) -> Value<'m> {
        let phi = self.inner.build_phi(incoming[0].0.basic().get_type(), "");
        self.built(phi.inspect(|phi| {
            for (value, block) in incoming {
                phi.add_incoming(&[(&value.basic(), basic_block(block))]);
            }
        }))
    }

    pub fn jump(&self, target: Block<'m>) -> Value<'m> {
        self.built(self.inner.build_unconditional_branch(basic_block(target)))
    }

    pub fn branch(&self, condition: Value<'m>, then: Block<'m>, otherwise: Block<'m>) {
        self.built(self.inner.build_conditional_branch(
            integer(condition),
            basic_block(then),
            basic_block(otherwise),
        ));
    }

    pub fn finish_body(&self, result: Option<Value<'m>>) {
        self.built(match result {
            Some(result) => self.inner.build_return(Some(&result.basic())),
            None => self.inner.build_return(None),
        });
    }

    /// Puts an `if` and `else` before `rest`. Returns their terminators, the rare one first.
    pub fn fork_before(&self, rest: Value<'m>, is_rare: Value<'m>) -> [Value<'m>; 2] {
        assert!(rest.is_instruction() && is_rare.bits() == Some(1), "cannot fork here");
        let (mut rare, mut usual) = (std::ptr::null_mut(), std::ptr::null_mut());
        // SAFETY: an instruction and a condition, as checked.
        unsafe { shim::culprit_fork_before(rest.0, is_rare.0, &mut rare, &mut usual) };
        [Value::new(rare), Value::new(usual)]
    }

    /// Erases an instruction. Its users get `new`, which must be given if there are any.
    ///
    /// # Safety
    /// No copy of `old` may be used afterwards.
    pub unsafe fn replace(&self, old: Value<'m>, new: Option<Value<'m>>) {
        self.inner.clear_insertion_position();
        if let Some(new) = new {
            assert!(old.type_of() == new.type_of(), "the replacement has another type");
            // SAFETY: both are live and of one type.
            unsafe { LLVMReplaceAllUsesWith(old.0, new.0) };
        }
        assert!(old.users().next().is_none(), "the instruction is still used");
        instruction(old).erase_from_basic_block();
    }
}
