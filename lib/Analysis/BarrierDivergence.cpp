// LLVM's uniformity analysis takes even blockIdx for divergent on this target.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "BarrierDivergence.h"

#include "StaticObject.h"
#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace cudasan {
namespace {

/// Whether threads can get different results from the same operands.
bool variesByItself(Instruction &I) {
  if (auto *Load = dyn_cast<LoadInst>(&I)) {
    auto *Parameter =
        dyn_cast<Argument>(stripOffsets(Load->getPointerOperand()));
    return !Parameter || !Parameter->hasByValAttr() ||
           !Parameter->onlyReadsMemory();
  }
  auto *Call = dyn_cast<IntrinsicInst>(&I);
  if (!Call)
    return isa<CallBase, AllocaInst>(I) || I.mayReadFromMemory();
  StringRef Name = Call->getCalledFunction()->getName();
  if (Name.consume_front("llvm.nvvm.read.ptx.sreg."))
    return !is_contained({"ntid", "ctaid", "nctaid", "warpsize"},
                         Name.split('.').first);
  return !Call->doesNotAccessMemory() || Call->isConvergent();
}

class DivergenceSearch {
public:
  DivergenceSearch(Function &Kernel, const InstructionSet &Barriers)
      : Joins(Kernel) {
    for (Instruction *Barrier : Barriers) {
      WithBarriers.insert(Barrier->getParent());
      for ([[maybe_unused]] BasicBlock *Before :
           inverse_depth_first_ext(Barrier->getParent(), BeforeBarriers))
        ;
    }
    for (Instruction &I : instructions(Kernel))
      if (variesByItself(I))
        vary(I);
  }

  bool run() {
    while (!Pending.empty()) {
      Instruction *I = Pending.pop_back_val();
      if (I->isTerminator() && !followBranch(*I->getParent()))
        return true;
      for (User *By : I->users())
        vary(*cast<Instruction>(By));
    }
    return false;
  }

private:
  void vary(Instruction &I) {
    if (Varying.insert(&I).second)
      Pending.push_back(&I);
  }

  /// Returns whether the threads that part here join before any barrier.
  bool followBranch(BasicBlock &Fork) {
    // A thread that will meet no more barriers is as good as gone.
    if (count_if(successors(&Fork), [&](BasicBlock *Next) {
          return BeforeBarriers.contains(Next);
        }) < 2)
      return true;
    BasicBlock *Join = Joins.getNode(&Fork)->getIDom()->getBlock();
    df_iterator_default_set<BasicBlock *> Seen;
    if (Join) {
      Seen.insert(Join);
      for (PHINode &Phi : Join->phis())
        vary(Phi);
    }
    for (BasicBlock *Next : successors(&Fork))
      for (BasicBlock *Apart : depth_first_ext(Next, Seen)) {
        if (WithBarriers.contains(Apart))
          return false;
        for (Instruction &I : drop_end(*Apart))
          vary(I);
      }
    return true;
  }

  const PostDominatorTree Joins;
  SmallPtrSet<BasicBlock *, 8> WithBarriers;
  df_iterator_default_set<BasicBlock *> BeforeBarriers;
  SmallPtrSet<Instruction *, 32> Varying;
  SmallVector<Instruction *> Pending;
};

} // namespace

bool mayMeetApart(Function &Kernel, const InstructionSet &Meetings) {
  return Meetings.size() > 1 && DivergenceSearch(Kernel, Meetings).run();
}

} // namespace cudasan
