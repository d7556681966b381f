// Makes host code tell the runtime of pointers such as `buffer - first`.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "cudasan/Instrumentation/BiasedPointers.h"

#include "cudasan/ABI.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace cudasan {
namespace {

/// Whether \p Pointer, or a choice of it, is stored, returned or passed on.
bool leavesFunction(Instruction &Pointer) {
  constexpr size_t MostDerived = 32;
  SmallSetVector<Value *, 8> Derived;
  Derived.insert(&Pointer);
  for (size_t I = 0; I < Derived.size() && I < MostDerived; ++I)
    for (const Use &U : Derived[I]->uses()) {
      User *By = U.getUser();
      if (isa<PHINode, SelectInst, FreezeInst>(By))
        Derived.insert(By);
      else if (isa<StoreInst>(By)
                   ? U.getOperandNo() == 0
                   : isa<CallBase, ReturnInst, InsertValueInst,
                         InsertElementInst>(By) &&
                         !isa<IntrinsicInst>(By))
        return true;
    }
  return Derived.size() > MostDerived;
}

/// The pointer or address that \p I may step backwards from, or null.
Value *steppedFrom(Instruction &I) {
  Value *Base = nullptr;
  if (!I.getType()->isPointerTy() ||
      match(&I, m_IntToPtr(m_Sub(m_Value(Base), m_Value()))))
    return Base;
  auto *Step = dyn_cast<GetElementPtrInst>(&I);
  if (!Step || isa<AllocaInst, GlobalValue>(getUnderlyingObject(Step)))
    return nullptr;
  const DataLayout &Layout = I.getDataLayout();
  // An iterator's `--` cannot get from one allocation to the start of another.
  if (APInt Offset(Layout.getIndexTypeSizeInBits(I.getType()), 0);
      Step->accumulateConstantOffset(Layout, Offset))
    return Offset.sle(-static_cast<int64_t>(abi::AllocationAlignment))
               ? Step->getPointerOperand()
               : nullptr;
  const bool GoesForward =
      Step->hasNoUnsignedWrap() || all_of(Step->indices(), [&](Value *Index) {
        return isKnownNonNegative(Index, Layout);
      });
  return GoesForward ? nullptr : Step->getPointerOperand();
}

void announce(Instruction &Pointer, Value *Base) {
  Module &M = *Pointer.getModule();
  IRBuilder<> Builder(Pointer.getNextNode());
  Builder.SetCurrentDebugLocation(Pointer.getDebugLoc());
  // Weak, since a file without kernels may be linked without the runtime.
  FunctionCallee Hook = M.getOrInsertFunction(
      abi::SteppedBackName, Builder.getVoidTy(), Builder.getInt64Ty());
  auto *Declared = cast<Function>(Hook.getCallee());
  Declared->setLinkage(GlobalValue::ExternalWeakLinkage);
  Declared->setDoesNotThrow();

  const auto AddressOf = [&](Value *V) {
    return Builder.CreateFreeze(
        Builder.CreateBitOrPointerCast(V, Builder.getInt64Ty()));
  };
  // The result lies outside its object, so any claim to the contrary is false.
  Pointer.dropPoisonGeneratingFlags();
  Value *Address = AddressOf(&Pointer);
  Value *IsSuspect = Builder.CreateAnd(
      {Builder.CreateICmpULT(Address, AddressOf(Base)),
       Builder.CreateIsNull(
           Builder.CreateAnd(Address, abi::AllocationAlignment - 1)),
       Builder.CreateIsNotNull(Declared)});
  Builder.SetInsertPoint(SplitBlockAndInsertIfThen(
      IsSuspect, Builder.GetInsertPoint(), /*Unreachable=*/false,
      MDBuilder(M.getContext()).createUnlikelyBranchWeights()));
  Builder.CreateCall(Hook, Address);
}

} // namespace

bool announceBiasedPointers(Function &F) {
  // Kernels for the CPU device have this too.
  if (F.hasFnAttribute(Attribute::DisableSanitizerInstrumentation))
    return false;
  SmallVector<std::pair<Instruction *, Value *>> Steps;
  for (Instruction &I : instructions(F))
    if (Value *Base = steppedFrom(I); Base && leavesFunction(I))
      Steps.emplace_back(&I, Base);
  for (const auto &[Pointer, Base] : Steps)
    announce(*Pointer, Base);
  return !Steps.empty();
}

} // namespace cudasan
