// A simplified copy of a kernel, for analyses that must also work at -O0.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "ScratchCopy.h"

#include "Marker.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/InstCombine/InstCombine.h"
#include "llvm/Transforms/Scalar/EarlyCSE.h"
#include "llvm/Transforms/Scalar/SROA.h"
#include "llvm/Transforms/Scalar/SimplifyCFG.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace cudasan {
namespace {

/// As its result, or in a local variable, as a constructor does.
bool givesValue(const CallBase &Call) {
  return !Call.getType()->isVoidTy() ||
         any_of(Call.args(), [](const Value *Given) {
           return isa<AllocaInst>(getUnderlyingObject(Given));
         });
}

void inlineCallees(Function &F, function_ref<bool(Function &)> Matters) {
  // In instructions.
  constexpr unsigned SmallCallee = 200, MostGrowth = 20000;
  struct Site {
    WeakVH Call;
    /// The functions that it was inlined from, so that a recursion ends.
    SmallVector<Function *, 4> Callers;
  };
  std::vector<Site> Sites;
  for (Instruction &I : make_filter_range(instructions(F), IsaPred<CallBase>))
    Sites.push_back({&I, {}});
  unsigned Growth = 0;
  for (size_t I = 0; I < Sites.size() && Growth < MostGrowth; ++I) {
    Site Next = std::move(Sites[I]);
    auto *Call = cast_or_null<CallBase>(Next.Call);
    Function *Callee = Call ? Call->getCalledFunction() : nullptr;
    if (!Callee || Callee->isDeclaration() || Callee->isInterposable() ||
        is_contained(Next.Callers, Callee))
      continue;
    const unsigned Size = Callee->getInstructionCount();
    const bool IsWorthIt =
        (Size <= SmallCallee && givesValue(*Call)) || Matters(*Callee);
    InlineFunctionInfo Inlined;
    if (!IsWorthIt ||
        !InlineFunction(*Call, Inlined, /*MergeAttributes=*/false, nullptr,
                        /*InsertLifetime=*/false)
             .isSuccess())
      continue;
    Growth += Size;
    Next.Callers.push_back(Callee);
    for (CallBase *Inner : Inlined.InlinedCallSites)
      Sites.push_back({Inner, Next.Callers});
  }
}

template <class... Passes>
void runEach(Function &F, FunctionAnalysisManager &Analyses, Passes... Each) {
  (Analyses.invalidate(F, Each.run(F, Analyses)), ...);
}

} // namespace

ScratchCopy::ScratchCopy(Function &Kernel, FunctionAnalysisManager &Analyses,
                         ArrayRef<Instruction *> Kept,
                         function_ref<bool(Function &)> Matters)
    : Analyses(Analyses), Copy(CloneFunction(&Kernel, Copies)) {
  inlineCallees(*Copy, Matters);
  SmallPtrSet<const Instruction *, 16> Staying;
  for (const Instruction *Original : Kept)
    Staying.insert(copyOf(*Original));
  for (Marker M : Marker::allIn(*Copy))
    if (!Staying.contains(&M.call()))
      M.erase();
  // Only once branches are gone may a pointer to a local reach its uses.
  for (int Round = 0; Round < 2; ++Round)
    runEach(*Copy, Analyses, SROAPass(SROAOptions::ModifyCFG), EarlyCSEPass(),
            InstCombinePass(), SimplifyCFGPass());
}

ScratchCopy::~ScratchCopy() {
  Analyses.clear(*Copy, Copy->getName());
  Copy->eraseFromParent();
}

Instruction *ScratchCopy::copyOf(const Instruction &Original) const {
  return dyn_cast_or_null<Instruction>(Copies.lookup(&Original));
}

} // namespace cudasan
