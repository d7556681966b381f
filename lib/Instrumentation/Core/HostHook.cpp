// Calls from host code to the host runtime.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "HostHook.h"

#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace cudasan {

void emitHostHook(IRBuilderBase &Builder, Value *Condition, StringRef Name,
                  Value *Argument) {
  Module &M = *Builder.GetInsertBlock()->getModule();
  FunctionCallee Hook =
      M.getOrInsertFunction(Name, Builder.getVoidTy(), Argument->getType());
  auto *Declared = cast<Function>(Hook.getCallee());
  if (Declared->isDeclaration())
    Declared->setLinkage(GlobalValue::ExternalWeakLinkage);
  Declared->setDoesNotThrow();

  const DebugLoc Location = Builder.getCurrentDebugLocation();
  Builder.SetInsertPoint(SplitBlockAndInsertIfThen(
      Builder.CreateAnd(Condition, Builder.CreateIsNotNull(Declared)),
      Builder.GetInsertPoint(), /*Unreachable=*/false,
      MDBuilder(M.getContext()).createUnlikelyBranchWeights()));
  Builder.SetCurrentDebugLocation(Location);
  // A tail call would drop the caller from the stack that the runtime records.
  Builder.CreateCall(Hook, Argument)->setTailCallKind(CallInst::TCK_NoTail);
}

} // namespace cudasan
