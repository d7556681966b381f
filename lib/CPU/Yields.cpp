// Adds the points at which a thread lets others run.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "cudasan/Analysis/Reachability.h"
#include "cudasan/CPU/Lowering.h"
#include "cudasan/CPU/RunningThread.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SCCIterator.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/CycleInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/NVPTXAddrSpace.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace cudasan::cpu {
namespace {

void emitIf(IRBuilderBase &Builder, Value *Condition) {
  Builder.SetInsertPoint(SplitBlockAndInsertIfThen(
      Condition, Builder.GetInsertPoint(), /*Unreachable=*/false,
      MDBuilder(Builder.getContext()).createUnlikelyBranchWeights()));
}

bool mayBeShared(const Value *Pointer) {
  const Value *Object = getUnderlyingObject(Pointer);
  const unsigned Space = Object->getType()->getPointerAddressSpace();
  auto *Parameter = dyn_cast<Argument>(Object);
  return Space == NVPTXAS::ADDRESS_SPACE_SHARED ||
         (Space == NVPTXAS::ADDRESS_SPACE_GENERIC && !isa<AllocaInst>(Object) &&
          !(Parameter && Parameter->getParent()->hasKernelCallingConv()));
}

/// Whether repeating \p I may give another result, by another thread's doing.
bool observesOthers(const Instruction &I, const FunctionSet &Observers) {
  if (auto *Load = dyn_cast<LoadInst>(&I))
    return !Load->isSimple() &&
           !isa<AllocaInst>(getUnderlyingObject(Load->getPointerOperand()));
  if (isa<AtomicRMWInst, AtomicCmpXchgInst>(I))
    return !I.use_empty();
  auto *Call = dyn_cast<CallInst>(&I);
  if (!Call)
    return isa<FenceInst>(I);
  Function *Callee = Call->getCalledFunction();
  return !Callee || Observers.contains(Callee) || serviceCalledBy(I) == "clock";
}

FunctionSet findObservers(Module &M) {
  FunctionSet Observers;
  for (Function &F : M)
    if (F.isDeclaration() ? !F.isIntrinsic() && !isOfRuntime(F)
                          : any_of(instructions(F), [](Instruction &I) {
                              return observesOthers(I, {});
                            }))
      Observers.insert(&F);
  for (size_t Next = 0; Next < Observers.size(); ++Next)
    for (User *Use : Observers[Next]->users())
      if (auto *Call = dyn_cast<CallInst>(Use))
        Observers.insert(Call->getFunction());
  return Observers;
}

/// On the way back, so that a thread which gets a lock at once does not yield
/// while it holds it.
void addPolls(Function &F, const FunctionSet &Observers) {
  CycleInfo Cycles;
  Cycles.compute(F);
  SetVector<const Cycle *> MaySpin;
  for (BasicBlock &Block : F)
    if (any_of(Block,
               [&](Instruction &I) { return observesOthers(I, Observers); }))
      for (const Cycle *C = Cycles.getCycle(&Block); C && MaySpin.insert(C);)
        C = C->getParentCycle();

  SmallVector<std::pair<BasicBlock *, SmallSetVector<BasicBlock *, 2>>>
      BackEdges;
  for (const Cycle *C : MaySpin) {
    BackEdges.emplace_back().first = C->getHeader();
    for (BasicBlock *From : predecessors(C->getHeader()))
      if (C->contains(From))
        BackEdges.back().second.insert(From);
  }
  for (const auto &[Header, Latches] : BackEdges) {
    IRBuilder<> Builder(
        SplitBlockPredecessors(Header, Latches.getArrayRef(), ".poll")
            ->getTerminator());
    const DebugLoc Location = Latches.front()->getTerminator()->getDebugLoc();
    Value *Patience =
        emitBlockField(Builder, offsetof(abi::cpu::Block, Patience));
    Value *Left =
        Builder.CreateSub(Builder.CreateLoad(Builder.getInt32Ty(), Patience),
                          Builder.getInt32(1));
    Builder.CreateStore(Left, Patience);
    emitIf(Builder, Builder.CreateIsNull(Left));
    emitService(Builder, "yield", Builder.getVoidTy())->setDebugLoc(Location);
  }
}

/// In the order of control flow, with all of a loop before what follows it.
void numberPlaces(Function &F, uint32_t &Next) {
  DenseMap<BasicBlock *, unsigned> ComponentsAfter;
  unsigned Components = 0;
  for (auto Component = scc_begin(&F); !Component.isAtEnd();
       ++Component, ++Components)
    for (BasicBlock *Block : *Component)
      ComponentsAfter[Block] = Components;
  auto Blocks = to_vector(ReversePostOrderTraversal<Function *>(&F));
  stable_sort(Blocks, [&](BasicBlock *A, BasicBlock *B) {
    return ComponentsAfter[A] > ComponentsAfter[B];
  });
  for (BasicBlock *Block : Blocks)
    for (Instruction &I : *Block)
      if (serviceCalledBy(I) == "converge")
        I.setOperand(cast<CallInst>(I).arg_size() - 1,
                     ConstantInt::get(I.getType(), Next++));
}

} // namespace

void keepLanesInStep(Function &F) {
  SmallVector<Instruction *> InStep;
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallInst>(&I);
        Call ? Call->getCalledOperand()->getName() == "vprintf"
             : isa<LoadInst, StoreInst>(I) && I.isVolatile() &&
                   mayBeShared(getLoadStorePointerOperand(&I)))
      InStep.push_back(&I);

  for (Instruction *I : InStep) {
    IRBuilder<> Builder(I);
    if (Value *Pointer = getLoadStorePointerOperand(I))
      emitIf(Builder, Builder.CreateICmpULT(
                          emitSharedAddress(Builder, Pointer),
                          Builder.getInt64(abi::cpu::SharedWindowBytes)));
    emitService(Builder, "converge", Builder.getInt32Ty(), Builder.getInt32(0));
  }
}

void addYields(Module &M) {
  const FunctionSet Observers = findObservers(M);
  uint32_t Places = 0;
  for (Function &F : M)
    if (!F.isDeclaration()) {
      addPolls(F, Observers);
      numberPlaces(F, Places);
    }
}

} // namespace cudasan::cpu
