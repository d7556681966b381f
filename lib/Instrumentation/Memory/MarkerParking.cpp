// Keeps markers from changing how the optimiser orders arithmetic.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "cudasan/Instrumentation/Memory/MarkerParking.h"

#include "cudasan/Instrumentation/Memory/Marker.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PassInstrumentation.h"
#include "llvm/Transforms/Scalar/Reassociate.h"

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

void parkMarkersDuringReassociation(PassInstrumentationCallbacks &Callbacks) {
  const auto Parked = std::make_shared<Order>();
  Callbacks.registerBeforeNonSkippedPassCallback(
      [=](StringRef Pass, const Any &Unit) {
        if (Pass != ReassociatePass::name())
          return;
        auto *F = const_cast<Function *>(any_cast<const Function *>(Unit));
        if (F->getParent()->getTargetTriple().isNVPTX())
          *Parked = park(*F);
      });
  Callbacks.registerAfterPassCallback(
      [=](StringRef Pass, const Any &, const PreservedAnalyses &) {
        if (Pass == ReassociatePass::name())
          restore(std::exchange(*Parked, {}));
      });
}

} // namespace cudasan
