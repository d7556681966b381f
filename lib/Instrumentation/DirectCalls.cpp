// Makes indirect calls direct, so that they can pass hidden arguments.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "cudasan/Instrumentation/DirectCalls.h"

#include "cudasan/Instrumentation/ModuleState.h"
#include "cudasan/Instrumentation/ProductFusion.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/CallPromotionUtils.h"

using namespace llvm;

namespace cudasan {

/// Each is a comparison at each call.
constexpr size_t MostCandidates = 32;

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
      const SmallVector<Function *> &Callees =
          Candidates[Call->getFunctionType()];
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
