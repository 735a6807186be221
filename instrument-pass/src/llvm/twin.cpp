// What the traced twins need beyond LLVM's C API: copying a function, and the jump to the copy.
// twin.rs declares the other side of each function.

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/Regex.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

using namespace llvm;

extern "C" bool culprit_is_library_function(const Function *F);

namespace {

constexpr char TwinAttribute[] = "culprit-twin";

bool isTwin(const Value *V) {
  auto *F = dyn_cast<Function>(V);
  return F && F->hasFnAttribute(TwinAttribute);
}

// A computed goto's table holds the original's labels, so the twin needs a table of its own.
void copyLabelTables(Function &F, ValueToValueMapTy &Map) {
  SmallVector<Constant *> Pending;
  SmallVector<GlobalVariable *> Tables;
  for (BasicBlock &Block : F)
    if (BlockAddress *Label = BlockAddress::lookup(&Block)) {
      Map[Label] = BlockAddress::get(cast<BasicBlock>(Map[&Block]));
      Pending.push_back(Label);
    }
  while (!Pending.empty())
    for (User *Holder : Pending.pop_back_val()->users()) {
      auto *Table = dyn_cast<GlobalVariable>(Holder);
      if (Table && !Map.count(Table)) {
        Map[Table] = new GlobalVariable(*F.getParent(), Table->getValueType(), Table->isConstant(),
                                        GlobalValue::PrivateLinkage, nullptr, "culprit.labels");
        cast<GlobalVariable>(Map[Table])->setAlignment(Table->getAlign());
        Tables.push_back(Table);
      } else if (isa<Constant>(Holder) && !isa<GlobalValue>(Holder)) {
        Pending.push_back(cast<Constant>(Holder));
      }
    }
  for (GlobalVariable *Table : Tables)
    cast<GlobalVariable>(Map[Table])->setInitializer(MapValue(Table->getInitializer(), Map));
}

// `cmpb $0, Switch(%rip); jne Twin`. It comes before the frame is made, so it suits any signature.
Constant *jumpToTwin(Function &F, Constant *Switch, Constant *Twin) {
  IRBuilder<> Builder(F.getContext());
  auto Distance = [&](Constant *To, uint64_t EndOfInstruction) {
    auto Address = [&](Constant *Of) { return ConstantExpr::getPtrToInt(Of, Builder.getInt64Ty()); };
    Constant *FromEntry = ConstantExpr::getSub(Address(To), Address(&F));
    return ConstantExpr::getTrunc(
        ConstantExpr::getSub(FromEntry, Builder.getInt64(EndOfInstruction)), Builder.getInt32Ty());
  };
  bool NeedsLanding = F.getParent()->getModuleFlag("cf-protection-branch");
  uint64_t Start = NeedsLanding ? 4 : 0;
  SmallVector<Constant *> Code = {Builder.getInt16(0x3d80), Distance(Switch, Start + 7),
                                  Builder.getInt8(0), Builder.getInt16(0x850f),
                                  Distance(Twin, Start + 13)};
  if (NeedsLanding)
    Code.insert(Code.begin(), Builder.getInt32(0xfa1e0ff3));
  return ConstantStruct::getAnon(Code, /*Packed=*/true);
}

// What only twins refer to was optimised out of the program, and need not exist. The C library
// does, and a weak reference would not link it in.
void weakenWhatOnlyTwinsNeed(Module &M) {
  SmallPtrSet<const Constant *, 32> Needed;
  SmallVector<const Constant *> Pending;
  auto Need = [&](const Value *V) {
    auto *C = dyn_cast_if_present<Constant>(V);
    if (C && !isa<ConstantData>(C) && !isTwin(C) && Needed.insert(C).second)
      Pending.push_back(C);
  };
  for (GlobalValue &Global : M.global_values())
    if (!Global.isDeclaration() && !Global.hasLocalLinkage())
      Need(&Global);
  while (!Pending.empty()) {
    const Constant *C = Pending.pop_back_val();
    for (const Value *Operand : C->operand_values())
      Need(Operand);
    if (auto *F = dyn_cast<Function>(C))
      for (const Instruction &I : instructions(*F))
        for (const Value *Operand : I.operand_values())
          Need(Operand);
  }
  for (Function &F : M)
    if (culprit_is_library_function(&F))
      Needed.insert(&F);
  for (GlobalObject &Global : M.global_objects())
    if (Global.isDeclaration() && !Needed.contains(&Global) && !Global.use_empty() &&
        !Global.getName().starts_with("llvm.") && !Global.getName().starts_with("__culprit")) {
      Global.setLinkage(GlobalValue::ExternalWeakLinkage);
      if (Global.hasDefaultVisibility())
        Global.setDSOLocal(false);
    }
}

} // namespace

extern "C" {

Function *culprit_make_twin(Function *F, void *Sink, void (*Pair)(void *, Value *, Value *)) {
  Function *Twin = Function::Create(F->getFunctionType(), GlobalValue::InternalLinkage,
                                    F->getName() + ".traced", F->getParent());
  Twin->setCallingConv(F->getCallingConv());
  Twin->setAttributes(F->getAttributes());
  if (F->hasPersonalityFn())
    Twin->setPersonalityFn(F->getPersonalityFn());
  // It reads and writes the log, and is not worth the optimizer's time.
  for (auto Kind : {Attribute::AlwaysInline, Attribute::InlineHint, Attribute::OptimizeForSize,
                    Attribute::MinSize, Attribute::OptimizeForDebugging, Attribute::Memory})
    Twin->removeFnAttr(Kind);
  for (auto Kind : {Attribute::OptimizeNone, Attribute::NoInline, Attribute::NoProfile,
                    Attribute::NoSanitizeCoverage})
    Twin->addFnAttr(Kind);
  Twin->addFnAttr(TwinAttribute);
  Twin->setUWTableKind(UWTableKind::Async);

  ValueToValueMapTy Map;
  for (auto [Original, Copy] : zip(F->args(), Twin->args())) {
    Map[&Original] = &Copy;
    Pair(Sink, &Original, &Copy);
  }
  for (BasicBlock &Block : *F) {
    BasicBlock *BlockCopy = BasicBlock::Create(F->getContext(), "", Twin);
    Map[&Block] = BlockCopy;
    for (Instruction &Original : Block) {
      if (isa<DbgInfoIntrinsic>(Original))
        continue;
      Instruction *Copy = Original.clone();
      Copy->setDebugLoc({});
      Copy->setMetadata(LLVMContext::MD_DIAssignID, nullptr);
      Copy->dropUnknownNonDebugMetadata({LLVMContext::MD_nosanitize});
      Copy->insertInto(BlockCopy, BlockCopy->end());
      Map[&Original] = Copy;
      Pair(Sink, &Original, Copy);
    }
  }
  copyLabelTables(*F, Map);
  ValueMapper Mapper(Map, RF_NoModuleLevelChanges | RF_IgnoreMissingLocals);
  for (Instruction &Copy : instructions(*Twin))
    Mapper.remapInstruction(Copy);
  return Twin;
}

// Twins call each other where the callee is known. Other ways in pass through the original, which
// holds its twin as prologue data until culprit_finish_twins makes that a jump.
void culprit_join_twins(Function *const *Pairs, size_t Count) {
  for (size_t Index = 0; Index < Count; ++Index) {
    Function *F = Pairs[2 * Index], *Twin = Pairs[2 * Index + 1];
    if (F->hasLocalLinkage() || F->hasLinkOnceODRLinkage() || F->hasAvailableExternallyLinkage() ||
        F->hasFnAttribute(Attribute::AlwaysInline))
      F->replaceUsesWithIf(Twin, [](Use &U) {
        auto *Call = dyn_cast<CallBase>(U.getUser());
        return Call && Call->isCallee(&U) && isTwin(Call->getFunction());
      });
    auto IsUntracedUse = [&](Use &U) {
      auto *Call = dyn_cast<CallBase>(U.getUser());
      if (!Call || !Call->isCallee(&U))
        return !isa<BlockAddress>(U.getUser());
      return !F->getParent()->getFunction((Call->getFunction()->getName() + ".traced").str());
    };
    if (!F->hasPrologueData() && (!F->hasLocalLinkage() || any_of(F->uses(), IsUntracedUse)))
      F->setPrologueData(Twin);
  }
}

void culprit_finish_twins(Module *M, Constant *Switch) {
  for (Function &F : *M) {
    if (!F.hasPrologueData() || !isTwin(F.getPrologueData()))
      continue;
    auto *Twin = cast<Function>(F.getPrologueData());
    // The optimizer may have changed how a function that it sees every call of is called.
    auto IsAlike = [&](CallingConv::ID Convention) {
      return Convention == Twin->getCallingConv() ||
             (Convention == CallingConv::Fast && Twin->getCallingConv() == CallingConv::C);
    };
    bool Fits = F.getFunctionType() == Twin->getFunctionType() && IsAlike(F.getCallingConv());
    F.setPrologueData(Fits ? jumpToTwin(F, Switch, Twin) : nullptr);
  }
  weakenWhatOnlyTwinsNeed(*M);
}

bool culprit_is_twin(const Value *V) { return isTwin(V); }

// The low 64 bits of an integer, pointer or float. Null for anything else.
Value *culprit_as_word(Instruction *Before, Value *V) {
  IRBuilder<> Builder(Before);
  Type *Of = V->getType();
  if (Of->isPointerTy())
    return Builder.CreatePtrToInt(V, Builder.getInt64Ty());
  if (Of->isFloatTy() || Of->isDoubleTy())
    V = Builder.CreateBitCast(V, Builder.getIntNTy(Of->getPrimitiveSizeInBits()));
  return V->getType()->isIntegerTy() ? Builder.CreateZExtOrTrunc(V, Builder.getInt64Ty()) : nullptr;
}

// A phi that tells which of another's values was chosen.
Value *culprit_choice_of(PHINode *Phi) {
  IRBuilder<> Builder(Phi);
  PHINode *Choice = Builder.CreatePHI(Builder.getInt64Ty(), Phi->getNumIncomingValues());
  for (BasicBlock *From : Phi->blocks())
    Choice->addIncoming(Builder.getInt64(Phi->getBasicBlockIndex(From)), From);
  return Choice;
}

// The place where a call has returned normally, and only that call.
Instruction *culprit_after_call(CallBase *Call) {
  auto *Invoke = dyn_cast<InvokeInst>(Call);
  if (!Invoke)
    return Call->getNextNode();
  BasicBlock *Normal = Invoke->getNormalDest();
  BasicBlock *Between = BasicBlock::Create(Call->getContext(), "", Call->getFunction(), Normal);
  Normal->replacePhiUsesWith(Invoke->getParent(), Between);
  Invoke->setNormalDest(Between);
  return IRBuilder<>(Between).CreateBr(Normal);
}

Type *culprit_passed_by_value(const Value *V, uint32_t Index) {
  if (auto *Call = dyn_cast<CallBase>(V))
    return Call->getParamByValType(Index);
  return cast<Function>(V)->getParamByValType(Index);
}

// Whether it is assembly that names a label or a symbol, which must then be emitted only once.
bool culprit_defines_symbol(const CallBase *Call) {
  static const Regex Definition("(^|[\n;])[ \t]*([A-Za-z_.][A-Za-z0-9_.]*:|\\.(equiv|macro)[ \t])");
  auto *Assembly = dyn_cast<InlineAsm>(Call->getCalledOperand());
  return Assembly && Definition.match(Assembly->getAsmString());
}

} // extern "C"
