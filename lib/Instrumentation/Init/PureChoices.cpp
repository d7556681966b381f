// Finds branches that do nothing but choose values.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "PureChoices.h"

#include "Instrumentation/Core/Findings.h"
#include "Instrumentation/Core/Marker.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace cudasan {

bool PureChoices::hasEffect(Instruction &I) const {
  if (auto *Store = dyn_cast<StoreInst>(&I))
    return !IsLifted || Spaces::of(Store->getPointerOperand()).isShareable();
  auto *Call = dyn_cast<CallInst>(&I);
  if (Call && (isa<LifetimeIntrinsic>(Call) || Marker::of(I) ||
               Call->getCalledOperand()->getName().starts_with("__internal_")))
    return false;
  return I.mayWriteToMemory();
}

BasicBlock *PureChoices::joinOfChoice(BasicBlock &From) {
  constexpr size_t MostBlocks = 64;
  if (!Joins)
    Joins.emplace(*From.getParent());
  BasicBlock *Join = Joins->getNode(&From)->getIDom()->getBlock();
  SmallSetVector<BasicBlock *, 16> Between(from_range, successors(&From));
  for (size_t Next = 0; Join && Next < Between.size(); ++Next) {
    if (Between[Next] == Join)
      continue;
    BasicBlock *Block = Between[Next];
    // Otherwise no phi may show what was chosen.
    if (!IsLifted && !Dominators.properlyDominates(&From, Block))
      return nullptr;
    if (Between.size() > MostBlocks ||
        any_of(*Block, [&](Instruction &I) { return hasEffect(I); }))
      return nullptr;
    Between.insert_range(successors(Block));
  }
  return Join && (IsLifted || !Join->phis().empty()) ? Join : nullptr;
}

} // namespace cudasan
