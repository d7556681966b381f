// Treats `atomicAdd` and its like as part of the user's function that calls
// them.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "LibraryCalls.h"

#include "Instrumentation/Core/SourceFrames.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace cudasan {
namespace {

bool isLibraryFunction(const Function *F, ModuleState &State) {
  if (!F || !isChecked(*F))
    return false;
  // The members of a view have no source lines.
  return F->getSubprogram()
             ? isLibraryHeader(F->getSubprogram()->getFile(), State)
             : F->getName().starts_with("_ZNK7cudasan4view");
}

} // namespace

void ignoreLibraryCallees(Module &M, ModuleState &State) {
  SmallVector<Function *> Pending;
  for (Function &F : make_filter_range(M, isChecked))
    if (isIgnored(F, State.Opts.Ignored))
      Pending.push_back(&F);

  DenseMap<Function *, Function *> Copies;
  while (!Pending.empty())
    for (Instruction &I : instructions(*Pending.pop_back_val())) {
      auto *Call = dyn_cast<CallBase>(&I);
      Function *Callee = Call ? Call->getCalledFunction() : nullptr;
      if (!isLibraryFunction(Callee, State) ||
          isIgnored(*Callee, State.Opts.Ignored))
        continue;
      Function *&Copy = Copies[Callee];
      if (!Copy) {
        ValueToValueMapTy Values;
        Copy = CloneFunction(Callee, Values);
        Copy->setLinkage(GlobalValue::InternalLinkage);
        Copy->addFnAttr(Attribute::DisableSanitizerInstrumentation);
        Pending.push_back(Copy);
      }
      Call->setCalledFunction(Copy);
    }
}

void remarkOnLibraryCalls(Module &M, ModuleState &State) {
  MapVector<Function *, abi::Unchecked> Reasons;
  for (Function &F : M)
    if (isLibraryFunction(&F, State))
      for (const unsigned Index :
           State.Functions[State.FunctionByName.at(F.getName())].Accesses)
        if (const auto Reason = State.Accesses[Index].Unchecked)
          Reasons.insert({&F, *Reason});

  for (size_t Next = 0; Next < Reasons.size(); ++Next) {
    const auto [Callee, Reason] = Reasons.begin()[Next];
    for (User *Use : Callee->users()) {
      auto *Call = dyn_cast<CallBase>(Use);
      if (!Call || !isChecked(*Call->getFunction()))
        continue;
      if (isLibraryFunction(Call->getFunction(), State))
        Reasons.insert({Call->getFunction(), Reason});
      else
        remarkUnchecked(*Call, Reason);
    }
  }
}

} // namespace cudasan
