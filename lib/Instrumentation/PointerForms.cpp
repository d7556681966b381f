// Rewrites pointers into forms whose origins the pass and the back end can see.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "PointerForms.h"

#include "llvm/Analysis/Utils/Local.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

namespace cudasan {

bool promotePointerVariables(Function &F) {
  SmallVector<AllocaInst *> Variables;
  for (Instruction &I : F.getEntryBlock())
    if (auto *Local = dyn_cast<AllocaInst>(&I);
        Local && Local->getAllocatedType()->isPointerTy() &&
        isAllocaPromotable(Local))
      Variables.push_back(Local);
  DominatorTree Dominators(F);
  PromoteMemToReg(Variables, Dominators);
  return !Variables.empty();
}

void thawPointers(Function &F) {
  for (Instruction &I : make_early_inc_range(instructions(F)))
    if (isa<FreezeInst>(I) && I.getType()->isPointerTy()) {
      I.replaceAllUsesWith(I.getOperand(0));
      I.eraseFromParent();
    }
}

void spellOffsetsFromNull(Function &F) {
  for (Instruction &I : make_early_inc_range(instructions(F)))
    if (isa<GetElementPtrInst>(I) &&
        isa<ConstantPointerNull>(I.getOperand(0))) {
      IRBuilder<> Builder(&I);
      I.replaceAllUsesWith(Builder.CreateIntToPtr(
          emitGEPOffset(&Builder, F.getDataLayout(), &I), I.getType()));
      I.eraseFromParent();
    }
}

} // namespace cudasan
