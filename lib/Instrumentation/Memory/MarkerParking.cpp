// Keeps markers from changing how the optimiser orders arithmetic.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "MarkerParking.h"

#include "Instrumentation/Core/Marker.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Scalar/Reassociate.h"
#include "llvm/Transforms/Scalar/SimplifyCFG.h"
#include "llvm/Transforms/Scalar/TailRecursionElimination.h"

using namespace llvm;

namespace cudasan {
namespace {

/// The markers among the other instructions whose order matters. The pass may
/// erase some of those, but does not move them.
struct Order {
  SmallVector<WeakVH, 0> Instructions;
  /// What holds the place of each marker's result.
  SmallVector<std::pair<WeakVH, Instruction *>, 0> Results;
};

Order park(Function &F) {
  Order Original;
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    if (I.isTerminator() || I.mayReadFromMemory() || I.mayHaveSideEffects())
      Original.Instructions.emplace_back(&I);
    if (Marker::of(I) && !I.use_empty()) {
      auto *Result = new FreezeInst(PoisonValue::get(I.getType()), "",
                                    std::next(I.getIterator()));
      I.replaceAllUsesWith(Result);
      Original.Instructions.emplace_back(Result);
      Original.Results.emplace_back(Result, &I);
    }
  }
  for (const Marker M : Marker::allIn(F))
    M.call().moveBefore(M.call().getParent()->getTerminator()->getIterator());
  return Original;
}

void restore(const Order &Original) {
  Instruction *Next = nullptr;
  for (Value *Kept : reverse(Original.Instructions))
    if (auto *I = cast_or_null<Instruction>(Kept)) {
      if (Marker::of(*I))
        I->moveBefore(Next->getIterator());
      Next = I;
    }
  for (const auto &[Kept, Check] : Original.Results)
    if (auto *Result = cast_or_null<Instruction>(Kept)) {
      Result->replaceAllUsesWith(Check);
      Result->eraseFromParent();
    }
}

} // namespace

PreservedAnalyses
ParkedReassociatePass::run(Function &F,
                           FunctionAnalysisManager &Analyses) const {
  if (!Marker::existsIn(F))
    return PreservedAnalyses::all();
  FunctionPassManager Preceding;
  if (Level.getSpeedupLevel() > 1)
    Preceding.addPass(TailCallElimPass());
  Preceding.addPass(
      SimplifyCFGPass(SimplifyCFGOptions().convertSwitchRangeToICmp(true)));
  Preceding.run(F, Analyses);

  const Order Original = park(F);
  Analyses.invalidate(F, PreservedAnalyses::none());
  ReassociatePass().run(F, Analyses);
  restore(Original);
  return PreservedAnalyses::none();
}

} // namespace cudasan
