// Keeps InstCombine from taking null out of a choice of pointers.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "NullChoices.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;

bool cudasan::dropClaimsOnNull(Function &F) {
  SmallSetVector<Instruction *, 8> MayBeNull;
  for (Instruction &I : instructions(F))
    if (isa<SelectInst, PHINode>(I) &&
        any_of(I.operands(), IsaPred<ConstantPointerNull>))
      MayBeNull.insert(&I);
  bool HasDropped = false;
  for (size_t I = 0; I < MayBeNull.size(); ++I)
    for (User *By : MayBeNull[I]->users()) {
      if (auto *Offset = dyn_cast<GetElementPtrInst>(By)) {
        HasDropped |= Offset->hasPoisonGeneratingFlags();
        Offset->setNoWrapFlags(GEPNoWrapFlags::none());
      }
      if (isa<GetElementPtrInst, SelectInst, PHINode>(By))
        MayBeNull.insert(cast<Instruction>(By));
    }
  return HasDropped;
}
