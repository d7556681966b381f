// Finds `*p += x` and the like through a volatile pointer, which is not atomic.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "VolatileUpdates.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace cudasan {
namespace {

constexpr size_t MostSteps = 16;

/// Lifted PTX has its floating-point arithmetic in inline PTX.
bool isArithmetic(const Value *V) {
  auto *Call = dyn_cast<CallInst>(V);
  return isa<BinaryOperator, UnaryOperator, CastInst, FreezeInst>(V) ||
         (Call && Call->doesNotAccessMemory() && !Call->isConvergent());
}

bool isUpdate(const Value *Read, const Value *Write) {
  auto *Load = dyn_cast<LoadInst>(Read);
  auto *Store = dyn_cast<StoreInst>(Write);
  return Load && Store && Load->isVolatile() && Store->isVolatile() &&
         !Load->isAtomic() && !Store->isAtomic() &&
         Load->getPointerOperand()->stripPointerCasts() ==
             Store->getPointerOperand()->stripPointerCasts();
}

} // namespace

bool isVolatileUpdate(const Instruction &I) {
  auto *Store = dyn_cast<StoreInst>(&I);
  if (!Store || !Store->isVolatile())
    return false;
  SmallSetVector<const Value *, MostSteps> Inputs;
  Inputs.insert(Store->getValueOperand());
  for (size_t Next = 0; Next < std::min(Inputs.size(), MostSteps); ++Next) {
    if (isUpdate(Inputs[Next], Store))
      return true;
    if (isArithmetic(Inputs[Next]))
      Inputs.insert_range(cast<User>(Inputs[Next])->operand_values());
  }
  return false;
}

bool isOnlyForVolatileUpdate(const Instruction &I) {
  if (!isa<LoadInst>(I) || !I.isVolatile())
    return false;
  SmallSetVector<const User *, MostSteps> Results(from_range, I.users());
  for (size_t Next = 0; Next < Results.size(); ++Next)
    if (Next < MostSteps && isArithmetic(Results[Next]))
      Results.insert_range(Results[Next]->users());
    else if (!isUpdate(&I, Results[Next]))
      return false;
  return true;
}

} // namespace cudasan
