// Makes loops that may wait for another thread yield to it.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "CPU/Core/RunningThread.h"
#include "Cycles.h"
#include "Lowering.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"

using namespace llvm;

namespace cudasan::cpu {
namespace {

bool isLocal(const Value *Pointer) {
  return isa<AllocaInst>(getUnderlyingObject(Pointer));
}

/// Whether repeating \p I may give another result, by another thread's doing.
bool observesOthers(const Instruction &I) {
  if (auto *Load = dyn_cast<LoadInst>(&I))
    return !Load->isSimple() && !isLocal(Load->getPointerOperand());
  if (isa<AtomicRMWInst, AtomicCmpXchgInst>(I))
    return !I.use_empty();
  return isa<FenceInst>(I) || serviceCalledBy(I) == "clock";
}

bool writesForOthers(const Instruction &I) {
  // An acquiring load leaves its address in the block.
  auto *Store = dyn_cast<StoreInst>(&I);
  return Store && !isLocal(Store->getPointerOperand()) &&
         !Store->getValueOperand()->getType()->isPointerTy();
}

/// A loop that writes in each iteration is more likely at work, perhaps under a
/// lock, where a yield would leave every other thread spinning.
bool looksLikeSpin(BasicBlock &Latch, const Doers &Observes,
                   const CycleInfo &Cycles, const DominatorTree &Dominators) {
  bool HasObserver = false;
  for (BasicBlock *Block : Cycles.getCycle(&Latch)->blocks()) {
    if (Dominators.dominates(Block, &Latch) && any_of(*Block, writesForOthers))
      return false;
    HasObserver |=
        any_of(*Block, [&](Instruction &I) { return Observes.includes(I); });
  }
  return HasObserver;
}

/// On the way back, so that a thread which gets a lock at once does not yield.
void emitPoll(BasicBlock &Latch, int32_t Cost) {
  IRBuilder<> Builder(Latch.getTerminator());
  Value *Patience =
      emitBlockField(Builder, offsetof(abi::cpu::Block, Patience));
  Value *Left =
      Builder.CreateSub(Builder.CreateLoad(Builder.getInt32Ty(), Patience),
                        Builder.getInt32(Cost));
  Builder.CreateStore(Left, Patience);
  emitUnlikelyIf(Builder, Builder.CreateICmpSLE(Left, Builder.getInt32(0)));
  emitService(Builder, "yield", Builder.getVoidTy());
}

} // namespace

void addYields(Module &M) {
  constexpr int32_t SpinsBetweenYields = 16;
  const Doers Observes(M, observesOthers);
  const Doers MayObserve(M, [](const Instruction &I) {
    return observesOthers(I) || callsUnknownCode(I);
  });
  for (Function &F : M) {
    if (F.isDeclaration())
      continue;
    SmallVector<std::pair<BasicBlock *, bool>> Polls;
    const SmallVector<BasicBlock *> Latches = addLatches(F, MayObserve);
    if (Latches.empty())
      continue;
    CycleInfo Cycles;
    Cycles.compute(F);
    const DominatorTree Dominators(F);
    for (BasicBlock *Latch : Latches)
      Polls.emplace_back(Latch,
                         looksLikeSpin(*Latch, Observes, Cycles, Dominators));
    for (const auto &[Latch, Spins] : Polls)
      emitPoll(*Latch, Spins ? abi::cpu::FullPatience / SpinsBetweenYields : 1);
  }
}

} // namespace cudasan::cpu
