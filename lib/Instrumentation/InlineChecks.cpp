// Rids each race check of the cases that its access cannot have.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "InlineChecks.h"

#include "Instrumentation/Core/HiddenArguments.h"
#include "Instrumentation/Core/ProductFusion.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/InlineCost.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/InstCombine/InstCombine.h"
#include "llvm/Transforms/Scalar/DCE.h"
#include "llvm/Transforms/Scalar/EarlyCSE.h"
#include "llvm/Transforms/Scalar/InstSimplifyPass.h"
#include "llvm/Transforms/Scalar/SCCP.h"
#include "llvm/Transforms/Scalar/SROA.h"
#include "llvm/Transforms/Scalar/SimplifyCFG.h"
#include "llvm/Transforms/Utils/Cloning.h"

#include <map>

using namespace llvm;

namespace cudasan {
namespace {

/// Bounds the time that ptxas takes. It is room for about fifty race checks.
constexpr unsigned MostInlinedInstructions = 17500;

/// Constant arguments rule most of a check's cases out.
unsigned instructionsOnceInlined(CallInst &Call,
                                 FunctionAnalysisManager &Analyses) {
  auto Assumptions = [&](Function &F) -> AssumptionCache & {
    return Analyses.getResult<AssumptionAnalysis>(F);
  };
  TargetTransformInfo Costs(Call.getDataLayout());
  const int Cost =
      getInliningCostEstimate(Call, Costs, Assumptions).value_or(INT_MAX);
  return std::max(Cost, 0) / InlineConstants::getInstrCost();
}

/// None if the state would have to stay in memory.
SmallVector<CallInst *> callsToInline(Function &Kernel, Value *Thread,
                                      FunctionAnalysisManager &Analyses) {
  SmallVector<CallInst *> Calls;
  unsigned Instructions = 0;
  for (Instruction &I : instructions(Kernel)) {
    if (!is_contained(I.operands(), Thread))
      continue;
    auto *Call = dyn_cast<CallInst>(&I);
    Function *Callee = Call ? Call->getCalledFunction() : nullptr;
    // Copies in flight are a list.
    if (!Callee || !runtime::isOwn(*Callee) ||
        Callee->getName().ends_with("_copies"))
      return {};
    Instructions += instructionsOnceInlined(*Call, Analyses);
    if (Instructions > MostInlinedInstructions)
      return {};
    Calls.push_back(Call);
  }
  return Calls;
}

} // namespace

void specializeRaceChecks(Module &M, FunctionAnalysisManager &Analyses) {
  Function *General = M.getFunction("__cudasan_check_race");
  // The parameters that say what kind of access it is, and not which one.
  enum : uint8_t {
    Size = 3,
    Alignment,
    Touch = 8,
    MeetsSharers = 10,
    InGlobal,
    InShared,
    Marks
  };
  constexpr unsigned OfKind[] = {Size,     Alignment, Touch, MeetsSharers,
                                 InGlobal, InShared,  Marks};
  assert(General->arg_size() == Marks + 1 && "see runtime/device/Runtime.cpp");
  std::map<SmallVector<Constant *>, Function *> Copies;
  for (User *By : make_early_inc_range(General->users())) {
    auto *Call = cast<CallInst>(By);
    if (Call->getFunction()->hasOptNone())
      continue;
    SmallVector<Constant *> Kind;
    ValueToValueMapTy Fixed;
    SmallVector<Value *> Others;
    for (const auto [Parameter, Given] : zip(General->args(), Call->args())) {
      auto *Known = is_contained(OfKind, Parameter.getArgNo())
                        ? dyn_cast<ConstantInt>(Given)
                        : nullptr;
      Kind.push_back(Known);
      if (Known)
        Fixed[&Parameter] = Known;
      else
        Others.push_back(Given);
    }
    Function *&Copy = Copies[Kind];
    if (!Copy) {
      Copy = CloneFunction(General, Fixed);
      FunctionPassManager Passes;
      Passes.addPass(SCCPPass());
      Passes.addPass(InstCombinePass());
      Passes.addPass(SimplifyCFGPass());
      Passes.run(*Copy, Analyses);
    }
    IRBuilder<>(Call).CreateCall(Copy, Others);
    Call->eraseFromParent();
  }
}

void inlineThreadChecks(Function &Kernel, FunctionAnalysisManager &Analyses,
                        const ModuleState &State) {
  Value *Thread = threadOf(Kernel, State);
  if (isa<Constant>(Thread) || Kernel.hasOptNone())
    return;
  const SetVector<CallInst *> Calls(from_range,
                                    callsToInline(Kernel, Thread, Analyses));
  if (Calls.empty())
    return;
  for (BasicBlock &Block : Kernel)
    fuseProductsAcross(Block, [&](Instruction &I) {
      return Calls.contains(dyn_cast<CallInst>(&I));
    });
  // A callee's local only passes arguments to a report, so one serves all.
  DenseMap<Type *, AllocaInst *> Locals;
  for (CallInst *Call : reverse(Calls)) {
    InlineFunctionInfo Info;
    InlineFunction(*Call, Info);
    for (AllocaInst *New : Info.StaticAllocas)
      if (const auto [Old, IsFirst] =
              Locals.try_emplace(New->getAllocatedType(), New);
          !IsFirst)
        New->replaceAllUsesWith(Old->second);
  }

  // None of these merges blocks, which would change what is fused.
  FunctionPassManager Passes;
  Passes.addPass(InstSimplifyPass());
  Passes.addPass(SROAPass(SROAOptions::PreserveCFG));
  Passes.addPass(SCCPPass());
  Passes.addPass(EarlyCSEPass());
  Passes.addPass(DCEPass());
  Analyses.invalidate(Kernel, PreservedAnalyses::none());
  Passes.run(Kernel, Analyses);
}

} // namespace cudasan
