// Finds the plain reads that only decide whether to try an atomic.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Peeks.h"

#include "Analysis/AtomicUpdate.h"
#include "Analysis/Synchronization.h"
#include "Instrumentation/Core/DeviceRuntime.h"
#include "Instrumentation/Core/Findings.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace cudasan {
namespace {

bool testsAgain(Instruction &I) {
  const std::optional<AtomicUpdate> Update = AtomicUpdate::of(I);
  return Update && Update->testsAgain();
}

bool isKernelArgument(const Value *V) {
  auto *Arg = dyn_cast<Argument>(V);
  return Arg && Arg->getParent()->hasKernelCallingConv();
}

/// The variables and kernel arguments that \p Pointer is into. A struct that is
/// passed by value stands for the pointers in it, and null for any object.
SmallVector<Value *, 4> namedObjectsOf(const Value *Pointer) {
  SmallVector<Value *, 4> Objects = objectsOf(Pointer);
  for (Value *&Object : Objects) {
    if (auto *Load = dyn_cast<LoadInst>(Object)) {
      auto *From =
          dyn_cast<Argument>(getUnderlyingObject(Load->getPointerOperand()));
      Object = From && From->hasByValAttr() ? From : Object;
    }
    if (!isKernelArgument(Object) && !isa<GlobalVariable>(Object))
      Object = nullptr;
  }
  return Objects;
}

/// The program's own function that \p I calls, or null.
Function *calleeOf(Instruction &I) {
  auto *Call = dyn_cast<CallBase>(&I);
  Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  return Callee && !Callee->isDeclaration() && !runtime::isOwn(*Callee)
             ? Callee
             : nullptr;
}

class PeekFinder {
public:
  PeekFinder(Module &M, const Reachability &Calls) : Calls(Calls) {
    for (Function &F : M)
      if (!runtime::isOwn(F) && any_of(instructions(F), testsAgain))
        Updaters.insert(&F);
    for (size_t I = 0; I < Updaters.size(); ++I)
      for (User *By : Updaters[I]->users())
        if (auto *Call = dyn_cast<CallBase>(By))
          Updaters.insert(Call->getFunction());
  }

  SmallPtrSet<Instruction *, 16> run() && {
    for (Function *F : Updaters)
      for (auto &[Object, Updates] : updatesByObject(*F))
        walkBack(Object, std::move(Updates));
    for (const auto &[Object, Callees] : CalledBefore)
      for (Function *F : Calls.from(Callees.getArrayRef()))
        for (Instruction &I : instructions(F))
          addIfReads(I, Object);
    return std::move(Peeks);
  }

private:
  MapVector<Value *, SmallVector<Instruction *>> updatesByObject(Function &F) {
    MapVector<Value *, SmallVector<Instruction *>> Found;
    for (Instruction &I : instructions(F)) {
      Function *Callee = calleeOf(I);
      if (!testsAgain(I) && !Updaters.contains(Callee))
        continue;
      // CUDA's atomic functions take their address first, as instructions do.
      const bool TakesAddress =
          (!Callee || Callee->getName().contains("atomic")) &&
          I.getOperand(0)->getType()->isPointerTy();
      if (!TakesAddress)
        Found[nullptr].push_back(&I);
      else
        for (Value *Object : namedObjectsOf(I.getOperand(0)))
          Found[Object].push_back(&I);
    }
    return Found;
  }

  void walkBack(Value *Object, SmallVector<Instruction *> Pending) {
    SmallPtrSet<Instruction *, 32> Seen;
    while (!Pending.empty()) {
      Instruction *After = Pending.pop_back_val();
      SmallVector<Instruction *, 2> Before;
      if (Instruction *Previous = After->getPrevNode())
        Before.push_back(Previous);
      else
        for (BasicBlock *Block : predecessors(After->getParent()))
          Before.push_back(Block->getTerminator());
      for (Instruction *I : Before)
        if (Seen.insert(I).second && !isSyncThreads(*I)) {
          if (Function *Callee = calleeOf(*I))
            CalledBefore[Object].insert(Callee);
          addIfReads(*I, Object);
          Pending.push_back(I);
        }
    }
  }

  void addIfReads(Instruction &I, Value *Object) {
    // A struct is read with a copy.
    auto *Copy = dyn_cast<MemTransferInst>(&I);
    Value *Source =
        Copy ? Copy->getRawSource() : getLoadStorePointerOperand(&I);
    if (Source && !isa<StoreInst>(I) &&
        any_of(namedObjectsOf(Source),
               [&](Value *Read) { return !Read || !Object || Read == Object; }))
      Peeks.insert(&I);
  }

  const Reachability &Calls;
  /// The functions that may make such an atomic.
  FunctionSet Updaters;
  /// For each object, the functions that may be called before one.
  MapVector<Value *, FunctionSet> CalledBefore;
  SmallPtrSet<Instruction *, 16> Peeks;
};

} // namespace

SmallPtrSet<Instruction *, 16> findPeeks(Module &M, const Reachability &Calls) {
  return PeekFinder(M, Calls).run();
}

} // namespace cudasan
