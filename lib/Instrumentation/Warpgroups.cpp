// Makes checks fit in with the instructions of Hopper's warp groups.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Warpgroups.h"

#include "Analysis/InlinePTX.h"
#include "Instrumentation/Core/DeviceRuntime.h"
#include "Instrumentation/Memory/Stages.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/ProfDataUtils.h"

using namespace llvm;

namespace cudasan {
namespace {

CallInst *emitPTX(IRBuilderBase &Builder, StringRef Text) {
  return Builder.CreateCall(InlineAsm::get(
      FunctionType::get(Builder.getVoidTy(), /*isVarArg=*/false), Text, "",
      /*hasSideEffects=*/true));
}

bool isOfRuntime(const Instruction &I) {
  auto *Call = dyn_cast<CallInst>(&I);
  return Call && Call->getCalledFunction() &&
         runtime::isOwn(*Call->getCalledFunction());
}

bool callsRuntime(const BasicBlock *Block) {
  return any_of(*Block, isOfRuntime);
}

/// Where \p Block goes when the check that ends it passes; null if none does.
BasicBlock *afterCheck(BasicBlock &Block, const DominatorTree &Dominators) {
  auto *Branch = dyn_cast<BranchInst>(Block.getTerminator());
  uint64_t IfTrue = 0, IfFalse = 0;
  if (!Branch || !Branch->isConditional() ||
      !extractBranchWeights(*Branch, IfTrue, IfFalse))
    return nullptr;
  SmallVector<BasicBlock *> SlowPath;
  Dominators.getDescendants(Branch->getSuccessor(IfTrue > IfFalse), SlowPath);
  return any_of(SlowPath, callsRuntime)
             ? Branch->getSuccessor(IfTrue <= IfFalse)
             : nullptr;
}

/// Has the warp go to \p Passed only if all its lanes would.
void branchAsWarp(BranchInst &Branch, const BasicBlock &Passed) {
  IRBuilder<> Builder(&Branch);
  Branch.setCondition(Builder.CreateIntrinsic(
      Branch.getSuccessor(0) == &Passed ? Intrinsic::nvvm_vote_all_sync
                                        : Intrinsic::nvvm_vote_any_sync,
      {Builder.getInt32(~0U), Branch.getCondition()}));
}

/// Once a branch has parted lanes that both go on, ptxas no longer keeps
/// descriptors in uniform registers. So a warp takes the slow path of a memory
/// check together: that makes the exact test, and is right for any lane.
void waitIfAnyFails(BasicBlock &Check, BasicBlock &Passed) {
  auto *Branch = cast<BranchInst>(Check.getTerminator());
  const bool PassesIfTrue = Branch->getSuccessor(0) == &Passed;
  BasicBlock &Slow = *Branch->getSuccessor(PassesIfTrue);
  Value *OfLane = Branch->getCondition();
  branchAsWarp(*Branch, Passed);
  if (endsInMemoryCheck(Check) && endsInMemoryCheck(Slow) &&
      Slow.getTerminator()->getSuccessor(0) == &Passed)
    return waitIfAnyFails(Slow, Passed);

  BasicBlock *Wait = BasicBlock::Create(Check.getContext(), "cudasan.wait",
                                        Check.getParent(), &Slow);
  Branch->setSuccessor(PassesIfTrue, Wait);
  Slow.replacePhiUsesWith(&Check, Wait);
  IRBuilder<> Builder(Wait);
  Builder.SetCurrentDebugLocation(Branch->getDebugLoc());
  emitPTX(Builder, "wgmma.wait_group.sync.aligned 0;")->setConvergent();
  if (!endsInMemoryCheck(Check)) {
    Builder.CreateCondBr(OfLane, PassesIfTrue ? &Passed : &Slow,
                         PassesIfTrue ? &Slow : &Passed);
    for (PHINode &Phi : Passed.phis())
      Phi.addIncoming(Phi.getIncomingValueForBlock(&Check), Wait);
    return;
  }
  // Only a lane that has failed may report. It will stop the whole kernel.
  if (any_of(Slow, runtime::isFinalReport))
    Builder.CreateCall(InlineAsm::get(FunctionType::get(Builder.getVoidTy(),
                                                        Builder.getInt1Ty(),
                                                        /*isVarArg=*/false),
                                      "@$0 exit;", "b",
                                      /*hasSideEffects=*/true),
                       OfLane);
  Builder.CreateBr(&Slow);
}

/// A report that stops the kernel never returns, and the `exit` after it only
/// tells ptxas so. An endless loop does that too, and needs no wait.
void replaceExitsOfChecks(Function &F) {
  for (Instruction &I : make_early_inc_range(instructions(F)))
    if (spellingOf(I) == "exit;" && I.hasMetadata(LLVMContext::MD_nosanitize)) {
      IRBuilder<> Builder(&I);
      emitPTX(Builder, "{ $$cudasan_stopped: bra $$cudasan_stopped; }");
      I.eraseFromParent();
    }
}

/// ptxas wants a `wgmma.fence` between a call and the next multiplication. If
/// it has to add one itself where threads may have parted, it waits after every
/// multiplication instead (C7520).
void fenceAfterCalls(BasicBlock &Block) {
  bool MayFollowCall = true;
  for (Instruction &I : Block) {
    const StringRef Text = spellingOf(I);
    const size_t Fence = Text.find("wgmma.fence");
    if (const size_t Product = Text.find("wgmma.mma_async");
        Product < Fence && std::exchange(MayFollowCall, false)) {
      IRBuilder<> Builder(&I);
      emitPTX(Builder, "wgmma.fence.sync.aligned;")->setConvergent();
    }
    MayFollowCall =
        (MayFollowCall && Fence == StringRef::npos) || isOfRuntime(I);
  }
}

} // namespace

void dropRegisterMoves(Function &F) {
  for (Instruction &I : make_early_inc_range(instructions(F)))
    if (auto *Call = dyn_cast<CallInst>(&I)) {
      auto *Asm = dyn_cast<InlineAsm>(Call->getCalledOperand());
      const auto [First, Rest] = Asm ? Asm->getAsmString().split(';')
                                     : std::pair<StringRef, StringRef>();
      if (Asm ? First.ltrim().starts_with("setmaxnreg") && Rest.trim().empty()
              : Call->getCalledOperand()->getName().starts_with(
                    "llvm.nvvm.setmaxnreg"))
        Call->eraseFromParent();
    }
}

void waitBeforeSlowPaths(Function &F) {
  if (none_of(F, hasWarpgroupMultiply))
    return;
  // The whole warp runs a multiplication, and so it runs whatever is joined to
  // one by nothing but checks and jumps. Elsewhere, a vote could wait for ever.
  const DominatorTree Dominators(F);
  MapVector<BasicBlock *, BasicBlock *> Checks;
  DenseMap<BasicBlock *, BasicBlock *> Next, Previous;
  for (BasicBlock &Block : F) {
    BasicBlock *After = afterCheck(Block, Dominators);
    if (After)
      Checks[&Block] = After;
    else
      After = Block.getSingleSuccessor();
    if (After && Dominators.getNode(&Block) &&
        Dominators.getNode(After)->getIDom() == Dominators.getNode(&Block) &&
        (Checks.contains(&Block) || After->getSinglePredecessor())) {
      Next[&Block] = After;
      Previous[After] = &Block;
    }
  }
  SmallPtrSet<BasicBlock *, 16> WholeWarp;
  for (BasicBlock &Block : make_filter_range(F, hasWarpgroupMultiply))
    for (const auto *Direction : {&Next, &Previous})
      for (BasicBlock *Each = &Block; Each; Each = Direction->lookup(Each))
        WholeWarp.insert(Each);
  // A whole warp starts the kernel too. Any other branch with weights may be
  // the program's own.
  for (BasicBlock *Each = &F.getEntryBlock(); Each && F.hasKernelCallingConv();
       Each = Next.lookup(Each)) {
    if (Checks.contains(Each) && !endsInMemoryCheck(*Each))
      break;
    WholeWarp.insert(Each);
  }
  for (const auto &[Check, Passed] : Checks)
    if (WholeWarp.contains(Check))
      waitIfAnyFails(*Check, *Passed);
  replaceExitsOfChecks(F);
  if (any_of(instructions(F), isOfRuntime))
    for_each(F, fenceAfterCalls);
}

} // namespace cudasan
