// Sends malloc and free in device code through the device runtime.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "HeapCalls.h"

#include "HiddenArguments.h"
#include "SourceFrames.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace cudasan {

constexpr StringLiteral Prefix = "cudasan.heap.";

void markHeapCalls(Module &M, ModuleState &State) {
  for (const StringRef Name : HeapFunctions) {
    Function *Real = M.getFunction(Name);
    if (!Real || !Real->isDeclaration())
      continue;
    for (Use &U : make_early_inc_range(Real->uses())) {
      auto *Call = dyn_cast<CallInst>(U.getUser());
      if (!Call || !Call->isCallee(&U) || !isChecked(*Call->getFunction()))
        continue;
      Call->setCalledFunction(M.getOrInsertFunction((Prefix + Name).str(),
                                                    Real->getFunctionType()));
      Call->setAttributes({});
      Call->setDoesNotThrow();
      Call->setCannotMerge();
      State.MayFree |= Name == "free";
    }
  }
}

bool isHeapCall(const Instruction &I) {
  auto *Call = dyn_cast<CallInst>(&I);
  return Call && Call->getCalledOperand()->getName().starts_with(Prefix);
}

void emitHeapCalls(Function &F, ModuleState &State) {
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    if (!isHeapCall(I))
      continue;
    auto &Call = cast<CallInst>(I);
    IRBuilder<> Builder(&Call);
    const bool Frees = Call.getType()->isVoidTy();
    Value *Site = Builder.getInt32(
        State.Sites.prepend(abi::Field::Call, Frees ? "free" : "malloc",
                            describeFrames(Call, F.getName(), State)));
    if (Frees)
      runtime::emitFree(Builder, Site, emitTrace(Builder),
                        Call.getArgOperand(0), State.Opts.Recover);
    else
      Call.replaceAllUsesWith(
          runtime::emitAllocate(Builder, Site, Call.getArgOperand(0)));
    Call.eraseFromParent();
  }
}

} // namespace cudasan
