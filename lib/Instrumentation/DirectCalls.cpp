// Makes indirect calls direct, so that they can pass hidden arguments.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "DirectCalls.h"

#include "Instrumentation/Core/ModuleState.h"
#include "Instrumentation/Core/ProductFusion.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/CallPromotionUtils.h"

using namespace llvm;

namespace cudasan {

/// Each is a comparison at each call.
constexpr size_t MostCandidates = 32;

/// A struct that is passed by value is only a pointer in a function's type.
static bool copiesSameArguments(const CallInst &Call, const Function &Callee) {
  return all_of(Callee.args(), [&](const Argument &Arg) {
    return Call.getParamByValType(Arg.getArgNo()) == Arg.getParamByValType();
  });
}

void promoteIndirectCalls(Module &M) {
  DenseMap<FunctionType *, SmallVector<Function *>> Candidates;
  for (Function &F : make_filter_range(M, isChecked))
    if (!F.hasKernelCallingConv() && !F.isVarArg() &&
        F.hasAddressTaken(nullptr, false, true, /*IngoreLLVMUsed=*/true))
      Candidates[F.getFunctionType()].push_back(&F);

  for (Function &F : make_filter_range(M, isChecked)) {
    SmallVector<CallInst *> Calls;
    for (Instruction &I : instructions(F))
      if (auto *Call = dyn_cast<CallInst>(&I); Call && Call->isIndirectCall())
        Calls.push_back(Call);
    for (CallInst *Call : Calls) {
      const auto Callees = filter_to_vector(
          Candidates[Call->getFunctionType()], [&](Function *Callee) {
            return copiesSameArguments(*Call, *Callee);
          });
      if (!Callees.empty())
        fuseProductsAcross(*Call->getParent(),
                           [&](Instruction &I) { return &I == Call; });
      for (Function *Callee : ArrayRef(Callees).take_front(MostCandidates))
        if (isLegalToPromote(*Call, Callee))
          promoteCallWithIfThenElse(*Call, Callee);
    }
  }
}

} // namespace cudasan
