// Moves lookups and addresses down to where they are needed.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Sinking.h"

#include "Instrumentation/Core/DeviceRuntime.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace cudasan {
namespace {

BasicBlock *blockOfUse(const Use &U) {
  auto *By = cast<Instruction>(U.getUser());
  auto *Phi = dyn_cast<PHINode>(By);
  return Phi ? Phi->getIncomingBlock(U) : By->getParent();
}

/// Some lookups at the top of a block hide each other's latency, but many would
/// all be spilled.
constexpr unsigned MostLookUpsTogether = 8;

void sinkToFirstUse(Instruction &I) {
  Instruction *First = I.getParent()->getTerminator();
  for (User *By : I.users())
    if (auto *Use = cast<Instruction>(By); Use->getParent() == I.getParent() &&
                                           !isa<PHINode>(Use) &&
                                           Use->comesBefore(First))
      First = Use;
  I.moveBefore(First->getIterator());
}

/// The last block that comes before all uses of \p I; null if none is
/// reachable.
BasicBlock *blockBeforeUses(Instruction &I, const DominatorTree &Dominators) {
  BasicBlock *Target = nullptr;
  for (const Use &U : I.uses()) {
    BasicBlock *Block = blockOfUse(U);
    if (Dominators.isReachableFromEntry(Block))
      Target =
          Target ? Dominators.findNearestCommonDominator(Target, Block) : Block;
  }
  return Target;
}

void sink(Instruction &I, const DominatorTree &Dominators,
          const LoopInfo &Loops) {
  BasicBlock *Target = blockBeforeUses(I, Dominators);
  if (!Target)
    return;
  for (const Loop *L = Loops.getLoopFor(Target); L && !L->contains(&I);
       L = Loops.getLoopFor(Target))
    Target = Dominators.getNode(L->getHeader())->getIDom()->getBlock();
  if (Target != I.getParent())
    I.moveBefore(Target->getFirstInsertionPt());
}

/// Unlike `sink`, this may move code into a loop.
void sinkWithUsers(Instruction &I, const DominatorTree &Dominators) {
  for (User *By : to_vector(I.users()))
    if (auto &Next = cast<Instruction>(*By);
        isa<ExtractElementInst, ExtractValueInst, CastInst, GetElementPtrInst,
            BinaryOperator>(Next) ||
        runtime::isLookUp(Next))
      sinkWithUsers(Next, Dominators);
  if (BasicBlock *Target = blockBeforeUses(I, Dominators);
      Target && Target != I.getParent())
    I.moveBefore(Target->getFirstInsertionPt());
}

} // namespace

void sinkLookUps(Function &F, const DominatorTree &Dominators,
                 const LoopInfo &Loops) {
  SmallVector<Instruction *> LookUps;
  for (Instruction &I : instructions(F))
    if (runtime::isLookUp(I))
      LookUps.push_back(&I);
  for (Instruction *LookUp : reverse(LookUps)) {
    for (User *Part : LookUp->users())
      if (auto *Extract = dyn_cast<ExtractValueInst>(Part))
        sink(*Extract, Dominators, Loops);
    sink(*LookUp, Dominators, Loops);
  }
  DenseMap<BasicBlock *, unsigned> CountIn;
  for (Instruction *LookUp : LookUps)
    ++CountIn[LookUp->getParent()];
  for (Instruction *LookUp : reverse(LookUps)) {
    if (CountIn[LookUp->getParent()] <= MostLookUpsTogether)
      continue;
    for (User *Part : LookUp->users())
      if (auto *Extract = dyn_cast<ExtractValueInst>(Part))
        sinkToFirstUse(*Extract);
    sinkToFirstUse(*LookUp);
  }
}

void sinkAddresses(Function &F, ArrayRef<BranchInst *> Branches) {
  const DominatorTree Dominators(F);
  const LoopInfo Loops(Dominators);
  for (BranchInst *Branch : Branches)
    for (Instruction &I : make_early_inc_range(reverse(*Branch->getParent())))
      // A ptrtoint may be of a list or a thread's state, and gain more uses.
      // Moving a use of a product could change which sum it is fused into.
      if (isa<GetElementPtrInst, CastInst, BinaryOperator>(I) &&
          !isa<PtrToIntInst, FPToSIInst, FPToUIInst>(I) &&
          (I.getType()->isPointerTy() || I.getType()->isIntegerTy(64)))
        sink(I, Dominators, Loops);
}

void sinkTensorMeasures(Function &F) {
  const auto Measures = to_vector(make_pointer_range(
      make_filter_range(instructions(F), runtime::measuresTensorCopy)));
  if (Measures.empty())
    return;
  const DominatorTree Dominators(F);
  for (Instruction *Each : Measures)
    sinkWithUsers(*Each, Dominators);
}

} // namespace cudasan
