// Undoes what was added to a function. snapshot.rs declares the other side.

#include <llvm/ADT/DenseSet.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>

using namespace llvm;

// Pointers alone, which cost far less than a clone and keep block addresses and debug records.
struct Snapshot {
  Function *F;
  AttributeList Attributes;
  std::vector<std::pair<Instruction *, BasicBlock *>> Places;
  // Of each instruction in turn: its operands, and then a phi's blocks.
  std::vector<Value *> Operands;
};

extern "C" {

Snapshot *culprit_take_snapshot(Function *F) {
  auto *Taken = new Snapshot{F, F->getAttributes(), {}, {}};
  for (Instruction &I : instructions(*F)) {
    Taken->Places.emplace_back(&I, I.getParent());
    append_range(Taken->Operands, I.operand_values());
    if (auto *Phi = dyn_cast<PHINode>(&I))
      append_range(Taken->Operands, Phi->blocks());
  }
  return Taken;
}

void culprit_restore_snapshot(const Snapshot *Taken) {
  DenseSet<Value *> Original;
  auto Next = Taken->Operands.begin();
  for (auto [I, Block] : Taken->Places) {
    Original.insert(I);
    Original.insert(Block);
    for (Use &Operand : I->operands())
      Operand.set(*Next++);
    if (auto *Phi = dyn_cast<PHINode>(I))
      for (unsigned Index = 0; Index < Phi->getNumIncomingValues(); Index++)
        Phi->setIncomingBlock(Index, cast<BasicBlock>(*Next++));
    if (I->getParent() != Block)
      I->moveBeforePreserving(*Block, Block->end());
  }
  for (Instruction &I : instructions(*Taken->F))
    if (!Original.contains(&I))
      I.dropAllReferences();
  for (Instruction &I : make_early_inc_range(instructions(*Taken->F)))
    if (!Original.contains(&I))
      I.eraseFromParent();
  for (BasicBlock &Block : make_early_inc_range(*Taken->F))
    if (!Original.contains(&Block))
      Block.eraseFromParent();
  Taken->F->setAttributes(Taken->Attributes);
}

void culprit_drop_snapshot(Snapshot *Taken) { delete Taken; }

} // extern "C"
