// Keeps LICM from inventing a read that could race.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "StorePins.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace cudasan {
namespace {

/// A PTX comment, which the target's cost model counts as no instruction.
constexpr StringLiteral PinText = "//cudasan pin";

void emitPin(StoreInst &Store) {
  IRBuilder<> Builder(&Store);
  Value *Pointer = Store.getPointerOperand();
  CallInst *Pin = Builder.CreateCall(
      InlineAsm::get(
          FunctionType::get(Builder.getVoidTy(), Pointer->getType(), false),
          PinText, "l", /*hasSideEffects=*/true),
      Pointer);
  Pin->setOnlyAccessesArgMemory();
  Pin->setDoesNotThrow();
  Pin->addFnAttr(Attribute::WillReturn);
  Pin->addFnAttr(Attribute::get(Builder.getContext(), "call-inline-cost", "0"));
}

} // namespace

bool pinStoresInLoops(Function &F, FunctionAnalysisManager &Analyses) {
  bool HasAdded = false;
  for (BasicBlock &Block : F) {
    SmallPtrSet<Value *, 4> Pinned;
    for (Instruction &I : Block) {
      if (isStorePin(I))
        Pinned.insert(I.getOperand(0));
      auto *Store = dyn_cast<StoreInst>(&I);
      if (!Store ||
          !isa<GlobalVariable>(
              Store->getPointerOperand()->stripInBoundsConstantOffsets()) ||
          !Analyses.getResult<LoopAnalysis>(F).getLoopFor(&Block) ||
          !Pinned.insert(Store->getPointerOperand()).second)
        continue;
      emitPin(*Store);
      HasAdded = true;
    }
  }
  return HasAdded;
}

bool isStorePin(const Instruction &I) {
  auto *Call = dyn_cast<CallInst>(&I);
  auto *Asm = Call ? dyn_cast<InlineAsm>(Call->getCalledOperand()) : nullptr;
  return Asm && Asm->getAsmString() == PinText;
}

void removeStorePins(Function &F) {
  for (Instruction &I : make_early_inc_range(instructions(F)))
    if (isStorePin(I))
      I.eraseFromParent();
}

} // namespace cudasan
