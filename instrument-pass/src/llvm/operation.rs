//! What a value is, in a form that can be matched.

use culprit_format::sites::Relation;
use llvm_sys::core::*;
use llvm_sys::{LLVMIntPredicate, LLVMOpcode, LLVMRealPredicate, LLVMValueKind};

use super::handle::{Type, Value};
use super::shim;

#[derive(Clone, Copy)]
pub enum Operation<'m> {
    Integer(i64),
    Real(f64),
    Null,
    /// A variable, whose address this is.
    Global {
        contents: Type<'m>,
    },
    Function,
    Parameter,
    Local {
        contents: Type<'m>,
        count: Value<'m>,
    },
    Load {
        address: Value<'m>,
    },
    Store {
        value: Value<'m>,
        address: Value<'m>,
    },
    /// An atomic exchange or read-modify-write.
    Update {
        address: Value<'m>,
    },
    /// `getelementptr`. The indices are the operands after `base`.
    Offset {
        stride: Type<'m>,
        base: Value<'m>,
    },
    Binary {
        operator: Operator,
        left: Value<'m>,
        right: Value<'m>,
    },
    Negate(Value<'m>),
    Cast {
        cast: Cast,
        operand: Value<'m>,
    },
    /// `relation` is `None` for a test of NaN.
    Compare {
        relation: Option<Relation>,
        domain: Domain,
        left: Value<'m>,
        right: Value<'m>,
    },
    Select {
        condition: Value<'m>,
        then: Value<'m>,
        otherwise: Value<'m>,
    },
    Phi,
    Extract {
        aggregate: Value<'m>,
    },
    /// `call`, `invoke` or `callbr`.
    Call {
        callee: Value<'m>,
    },
    Jump,
    Branch {
        condition: Value<'m>,
    },
    Switch {
        subject: Value<'m>,
    },
    Return(Option<Value<'m>>),
    Other,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide { unsigned: bool },
    Remainder { unsigned: bool },
    ShiftLeft,
    ShiftRight { unsigned: bool },
    And,
    Or,
    Xor,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cast {
    ZeroExtend,
    SignExtend,
    Truncate,
    PointerToInteger,
    Other,
}

/// How a comparison reads its operands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Domain {
    /// Equality of integers or pointers, which has no sign.
    Bits,
    Signed,
    Unsigned,
    Real,
}

impl<'m> Value<'m> {
    pub fn operation(self) -> Operation<'m> {
        use LLVMValueKind::*;
        // SAFETY: the value is live, and each getter follows the test of its kind.
        unsafe {
            let kind = shim::LLVMGetValueKind(self.0);
            let is = |wanted: LLVMValueKind| kind == wanted as u32;
            if is(LLVMInstructionValueKind) {
                self.with_opcode(shim::LLVMGetInstructionOpcode(self.0))
            } else if is(LLVMConstantExprValueKind) {
                self.with_opcode(shim::LLVMGetConstOpcode(self.0))
            } else if is(LLVMConstantIntValueKind) {
                self.integer().map_or(Operation::Other, Operation::Integer)
            } else if is(LLVMConstantFPValueKind) {
                Operation::Real(LLVMConstRealGetDouble(self.0, &mut 0))
            } else if is(LLVMConstantPointerNullValueKind) {
                Operation::Null
            } else if is(LLVMGlobalVariableValueKind) {
                Operation::Global { contents: Type::new(LLVMGlobalGetValueType(self.0)) }
            } else if is(LLVMFunctionValueKind)
                || is(LLVMGlobalIFuncValueKind)
                || is(LLVMGlobalAliasValueKind)
            {
                Operation::Function
            } else if is(LLVMArgumentValueKind) {
                Operation::Parameter
            } else {
                Operation::Other
            }
        }
    }

    /// # Safety
    /// `opcode` must be this instruction's or constant expression's own.
    unsafe fn with_opcode(self, opcode: u32) -> Operation<'m> {
        use LLVMOpcode::*;
        const KNOWN: [LLVMOpcode; 50] = [
            LLVMLoad,
            LLVMStore,
            LLVMGetElementPtr,
            LLVMCall,
            LLVMBr,
            LLVMICmp,
            LLVMAlloca,
            LLVMZExt,
            LLVMSExt,
            LLVMTrunc,
            LLVMAdd,
            LLVMSub,
            LLVMAnd,
            LLVMOr,
            LLVMXor,
            LLVMRet,
            LLVMPHI,
            LLVMSelect,
            LLVMSwitch,
            LLVMMul,
            LLVMUDiv,
            LLVMSDiv,
            LLVMURem,
            LLVMSRem,
            LLVMShl,
            LLVMLShr,
            LLVMAShr,
            LLVMFAdd,
            LLVMFSub,
            LLVMFMul,
            LLVMFDiv,
            LLVMFRem,
            LLVMFNeg,
            LLVMFCmp,
            LLVMPtrToInt,
            LLVMIntToPtr,
            LLVMBitCast,
            LLVMAddrSpaceCast,
            LLVMFPToUI,
            LLVMFPToSI,
            LLVMUIToFP,
            LLVMSIToFP,
            LLVMFPTrunc,
            LLVMFPExt,
            LLVMFreeze,
            LLVMExtractValue,
            LLVMInvoke,
            LLVMCallBr,
            LLVMAtomicRMW,
            LLVMAtomicCmpXchg,
        ];
        let Some(opcode) = KNOWN.iter().find(|known| **known as u32 == opcode) else {
            return Operation::Other;
        };
        let at = |index| self.operand(index);
        let binary = |operator| Operation::Binary { operator, left: at(0), right: at(1) };
        let cast = |cast| Operation::Cast { cast, operand: at(0) };
        let compare =
            |(relation, domain)| Operation::Compare { relation, domain, left: at(0), right: at(1) };
        // SAFETY: each getter suits the opcode, which the caller vouches for.
        unsafe {
            match opcode {
                LLVMLoad => Operation::Load { address: at(0) },
                LLVMStore => Operation::Store { value: at(0), address: at(1) },
                LLVMAtomicRMW | LLVMAtomicCmpXchg => Operation::Update { address: at(0) },
                LLVMAlloca => Operation::Local {
                    contents: Type::new(LLVMGetAllocatedType(self.0)),
                    count: at(0),
                },
                LLVMGetElementPtr => Operation::Offset {
                    stride: Type::new(LLVMGetGEPSourceElementType(self.0)),
                    base: at(0),
                },
                LLVMCall | LLVMInvoke | LLVMCallBr => {
                    Operation::Call { callee: Self::new(LLVMGetCalledValue(self.0)) }
                }
                LLVMBr if LLVMIsConditional(self.0) == 0 => Operation::Jump,
                LLVMBr => Operation::Branch { condition: at(0) },
                LLVMSwitch => Operation::Switch { subject: at(0) },
                LLVMRet => Operation::Return(self.operands().next()),
                LLVMICmp => compare(integer_relation(LLVMGetICmpPredicate(self.0))),
                LLVMFCmp => compare((real_relation(LLVMGetFCmpPredicate(self.0)), Domain::Real)),
                LLVMSelect => Operation::Select { condition: at(0), then: at(1), otherwise: at(2) },
                LLVMPHI => Operation::Phi,
                LLVMExtractValue => Operation::Extract { aggregate: at(0) },
                LLVMFNeg => Operation::Negate(at(0)),
                LLVMAdd | LLVMFAdd => binary(Operator::Add),
                LLVMSub | LLVMFSub => binary(Operator::Subtract),
                LLVMMul | LLVMFMul => binary(Operator::Multiply),
                LLVMUDiv => binary(Operator::Divide { unsigned: true }),
                LLVMSDiv | LLVMFDiv => binary(Operator::Divide { unsigned: false }),
                LLVMURem => binary(Operator::Remainder { unsigned: true }),
                LLVMSRem | LLVMFRem => binary(Operator::Remainder { unsigned: false }),
                LLVMShl => binary(Operator::ShiftLeft),
                LLVMLShr => binary(Operator::ShiftRight { unsigned: true }),
                LLVMAShr => binary(Operator::ShiftRight { unsigned: false }),
                LLVMAnd => binary(Operator::And),
                LLVMOr => binary(Operator::Or),
                LLVMXor => binary(Operator::Xor),
                LLVMZExt => cast(Cast::ZeroExtend),
                LLVMSExt => cast(Cast::SignExtend),
                LLVMTrunc => cast(Cast::Truncate),
                LLVMPtrToInt => cast(Cast::PointerToInteger),
                _ => cast(Cast::Other),
            }
        }
    }

    /// Whether it is arithmetic on a signed C type, which may not overflow.
    pub fn is_signed_arithmetic(self) -> bool {
        let can_overflow = matches!(
            self.operation(),
            Operation::Binary {
                operator: Operator::Add | Operator::Subtract | Operator::Multiply,
                ..
            }
        );
        // SAFETY: it is an integer instruction that has the flag.
        can_overflow
            && self.is_instruction()
            && self.bits().is_some()
            && unsafe { LLVMGetNSW(self.0) } != 0
    }
}

fn integer_relation(predicate: LLVMIntPredicate) -> (Option<Relation>, Domain) {
    use LLVMIntPredicate::*;
    let (relation, domain) = match predicate {
        LLVMIntEQ => (Relation::Equal, Domain::Bits),
        LLVMIntNE => (Relation::NotEqual, Domain::Bits),
        LLVMIntUGT => (Relation::Greater, Domain::Unsigned),
        LLVMIntUGE => (Relation::GreaterOrEqual, Domain::Unsigned),
        LLVMIntULT => (Relation::Less, Domain::Unsigned),
        LLVMIntULE => (Relation::LessOrEqual, Domain::Unsigned),
        LLVMIntSGT => (Relation::Greater, Domain::Signed),
        LLVMIntSGE => (Relation::GreaterOrEqual, Domain::Signed),
        LLVMIntSLT => (Relation::Less, Domain::Signed),
        LLVMIntSLE => (Relation::LessOrEqual, Domain::Signed),
    };
    (Some(relation), domain)
}

fn real_relation(predicate: LLVMRealPredicate) -> Option<Relation> {
    use LLVMRealPredicate::*;
    match predicate {
        LLVMRealOEQ => Some(Relation::Equal),
        LLVMRealUNE => Some(Relation::NotEqual),
        LLVMRealOGT => Some(Relation::Greater),
        LLVMRealOGE => Some(Relation::GreaterOrEqual),
        LLVMRealOLT => Some(Relation::Less),
        LLVMRealOLE => Some(Relation::LessOrEqual),
        _ => None,
    }
}
