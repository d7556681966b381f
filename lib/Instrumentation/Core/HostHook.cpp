// Calls from host code to the host runtime.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "HostHook.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace cudasan {

static Function *declareHook(IRBuilderBase &Builder, StringRef Name,
                             ArrayRef<Value *> Arguments,
                             Type *Result = nullptr) {
  auto *Signature = FunctionType::get(
      Result ? Result : Builder.getVoidTy(),
      map_to_vector(Arguments, [](Value *Each) { return Each->getType(); }),
      /*isVarArg=*/false);
  auto *Declared = cast<Function>(Builder.GetInsertBlock()
                                      ->getModule()
                                      ->getOrInsertFunction(Name, Signature)
                                      .getCallee());
  if (Declared->isDeclaration())
    Declared->setLinkage(GlobalValue::ExternalWeakLinkage);
  Declared->setDoesNotThrow();
  return Declared;
}

void enterUnlikelyBlock(IRBuilderBase &Builder, Value *Condition) {
  const DebugLoc Location = Builder.getCurrentDebugLocation();
  Builder.SetInsertPoint(SplitBlockAndInsertIfThen(
      Condition, Builder.GetInsertPoint(), /*Unreachable=*/false,
      MDBuilder(Builder.getContext()).createUnlikelyBranchWeights()));
  Builder.SetCurrentDebugLocation(Location);
}

void emitHostCall(IRBuilderBase &Builder, StringRef Name,
                  ArrayRef<Value *> Arguments) {
  CallInst *Call =
      Builder.CreateCall(declareHook(Builder, Name, Arguments), Arguments);
  // The runtime records the stack, which needs this caller and this line.
  Call->setTailCallKind(CallInst::TCK_NoTail);
  Call->setCannotMerge();
}

Value *emitHostQuestion(IRBuilderBase &Builder, StringRef Name,
                        ArrayRef<Value *> Arguments) {
  return Builder.CreateIsNotNull(Builder.CreateCall(
      declareHook(Builder, Name, Arguments, Builder.getInt64Ty()), Arguments));
}

void emitHostHook(IRBuilderBase &Builder, Value *Condition, StringRef Name,
                  ArrayRef<Value *> Arguments) {
  Value *IsThere =
      Builder.CreateIsNotNull(declareHook(Builder, Name, Arguments));
  enterUnlikelyBlock(Builder, Builder.CreateAnd(Condition, IsThere));
  emitHostCall(Builder, Name, Arguments);
}

} // namespace cudasan
