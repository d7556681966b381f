// The checker of uninitialised values.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "CheckUses.h"

#include "Branches.h"
#include "ListSteps.h"
#include "Poison.h"
#include "Stretches.h"
#include "Warps.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace cudasan {
namespace {

/// So that whether a loop is repeated depends on a condition of one bit.
void splitSwitchesBack(Function &F) {
  const DominatorTree Dominators(F);
  SmallVector<std::pair<Instruction *, unsigned>> Edges;
  for (BasicBlock &Block : F)
    if (Instruction *End = Block.getTerminator(); isa<SwitchInst>(End))
      for (const unsigned Index : seq(End->getNumSuccessors()))
        if (Dominators.dominates(End->getSuccessor(Index), &Block))
          Edges.emplace_back(End, Index);
  for (const auto &[End, Index] : Edges)
    SplitCriticalEdge(End, Index);
}

void checkUsesIn(Function &F, bool IsAllSeen, ModuleState &State) {
  splitSwitchesBack(F);
  const Granules Sizes(F, IsAllSeen);
  Trail Path(F, State);
  listSteps(Path, Sizes);
  pruneSteps(Path);
  chooseLanes(Path);
  emitBranches(Path, Sizes.Kernel);
}

} // namespace

void checkUses(Module &M, const Reachability &Calls, ModuleState &State) {
  const bool IsAllSeen =
      !State.Opts.RelocatableDeviceCode &&
      all_of(make_filter_range(M, isChecked), [](Function &F) {
        return F.hasOptNone() && none_of(instructions(F), mayHideRealParts);
      });
  for (Function &Kernel : make_filter_range(M, isCheckedKernel))
    if (any_of(Calls.from(&Kernel), writesGlobalUnseen))
      State.Descriptions[Kernel.getName()].Flags |=
          abi::KernelInfo::MayWriteUnseen;
  for (Function &F : make_filter_range(M, isChecked)) {
    checkUsesIn(F, IsAllSeen, State);
    poisonHeapBlocks(F);
    if (F.hasKernelCallingConv())
      poisonSharedMemory(F, Calls);
  }
  announcePoisonInVariables(M);
}

} // namespace cudasan
