// What the C API cannot tell about how code is optimized. optimizer.rs declares the other side.

#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

using namespace llvm;

extern "C" {

bool culprit_is_library_function(const Function *F) {
  static const TargetLibraryInfoImpl Library{Triple(F->getParent()->getTargetTriple())};
  LibFunc Which;
  return TargetLibraryInfo(Library).getLibFunc(F->getName(), Which);
}

bool culprit_needs_immediate(const CallBase *Call, uint32_t Argument) {
  auto *Assembly = dyn_cast<InlineAsm>(Call->getCalledOperand());
  if (!Assembly)
    return false;
  auto IsImmediate = [](StringRef Code) {
    return Code == "^Ws" || (Code.size() == 1 && StringRef("insIJKLMNOeZ").contains(Code));
  };
  for (const InlineAsm::ConstraintInfo &Constraint : Assembly->ParseConstraints())
    if (Constraint.hasArg() && Argument-- == 0)
      return !Constraint.Codes.empty() && all_of(Constraint.Codes, IsImmediate);
  return false;
}

void culprit_make_weak(GlobalValue *Declaration) {
  Declaration->setLinkage(GlobalValue::ExternalWeakLinkage);
  Declaration->setDSOLocal(false);
  if (auto *F = dyn_cast<Function>(Declaration)) {
    F->removeFnAttr("dontcall-error");
    F->removeFnAttr("dontcall-warn");
  }
}

} // extern "C"
