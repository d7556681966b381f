// Which of a kernel's instructions may run between the same two barriers.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "BarrierPhases.h"

#include "BarrierDivergence.h"
#include "Synchronization.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace cudasan {
namespace {

SmallVector<Instruction *> reachedFrom(SmallVector<Instruction *> Starts,
                                       const InstructionSet &Barriers) {
  SmallVector<Instruction *> Reached;
  SmallPtrSet<BasicBlock *, 16> Entered;
  while (!Starts.empty())
    for (Instruction *I = Starts.pop_back_val(); I && !Barriers.contains(I);
         I = I->getNextNode()) {
      Reached.push_back(I);
      if (I->isTerminator())
        for (BasicBlock *Next : successors(I))
          if (Entered.insert(Next).second)
            Starts.push_back(&Next->front());
    }
  return Reached;
}

} // namespace

void forEachBarrierPhase(Function &Kernel,
                         function_ref<void(ArrayRef<Instruction *>)> Visit) {
  InstructionSet Barriers;
  SmallVector<Instruction *> Starts;
  for (Instruction &I : instructions(Kernel))
    if (is_contained({Synchronization::Kind::BlockBarrier,
                      Synchronization::Kind::ClusterWait},
                     Synchronization::of(I).Is)) {
      Barriers.insert(&I);
      Starts.push_back(I.getNextNode());
    }
  Visit(reachedFrom({&Kernel.front().front()}, Barriers));
  // Threads that wait at different barriers still release each other.
  if (mayMeetApart(Kernel, Barriers))
    return Visit(reachedFrom(Starts, Barriers));
  for (Instruction *Start : Starts)
    Visit(reachedFrom({Start}, Barriers));
}

} // namespace cudasan
