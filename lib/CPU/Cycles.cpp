// Finds the loops that do something, by themselves or through calls.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Cycles.h"

#include "CPU/Core/RunningThread.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace cudasan::cpu {

Doers::Doers(Module &M, Test Does) : Does(Does) {
  for (Function &F : M)
    if (any_of(instructions(F), Does))
      Functions.insert(&F);
  for (size_t Next = 0; Next < Functions.size(); ++Next)
    for (User *Use : Functions[Next]->users())
      if (auto *Call = dyn_cast<CallInst>(Use))
        Functions.insert(Call->getFunction());
}

bool Doers::includes(const Instruction &I) const {
  auto *Call = dyn_cast<CallInst>(&I);
  return Does(I) || (Call && Functions.contains(Call->getCalledFunction()));
}

bool callsUnknownCode(const Instruction &I) {
  auto *Call = dyn_cast<CallInst>(&I);
  const Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  return Call && (!Callee || (Callee->isDeclaration() &&
                              !Callee->isIntrinsic() && !isOfRuntime(*Callee)));
}

SmallVector<BasicBlock *> addLatches(Function &F, const Doers &Wanted) {
  CycleInfo Cycles;
  Cycles.compute(F);
  MapVector<const Cycle *, SmallSetVector<BasicBlock *, 2>> BackEdges;
  for (BasicBlock &Block : F)
    if (any_of(Block, [&](Instruction &I) { return Wanted.includes(I); }))
      for (const Cycle *C = Cycles.getCycle(&Block);
           C && !BackEdges.contains(C); C = C->getParentCycle())
        for (BasicBlock *From : predecessors(C->getHeader()))
          if (C->contains(From))
            BackEdges[C].insert(From);

  SmallVector<BasicBlock *> Latches;
  for (const auto &[C, From] : BackEdges) {
    Latches.push_back(
        SplitBlockPredecessors(C->getHeader(), From.getArrayRef(), ".latch"));
    Latches.back()->getTerminator()->setDebugLoc(
        From.front()->getTerminator()->getDebugLoc());
  }
  return Latches;
}

void emitUnlikelyIf(IRBuilderBase &Builder, Value *Condition) {
  Builder.SetInsertPoint(SplitBlockAndInsertIfThen(
      Condition, Builder.GetInsertPoint(), /*Unreachable=*/false,
      MDBuilder(Builder.getContext()).createUnlikelyBranchWeights()));
}

} // namespace cudasan::cpu
