// Makes host code tell the runtime of pointers such as `buffer - first`.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "BiasedPointers.h"

#include "Instrumentation/Core/HostHook.h"
#include "cudasan/ABI/Core.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"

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
      if (isa<PHINode, SelectInst, FreezeInst, IntToPtrInst, PtrToIntInst>(By))
        Derived.insert(By);
      else if (isa<StoreInst>(By) ? U.getOperandNo() == 0
                                  : isa<CallBase, ReturnInst, InsertValueInst,
                                        InsertElementInst>(By) &&
                                        !isa<IntrinsicInst>(By))
        return true;
    }
  return Derived.size() > MostDerived;
}

/// Arithmetic on a pointer, or on an address in an integer.
struct PointerStep {
  Instruction *Result;
  Value *Base;
  /// `buffer - first` is biased whatever the sign of `first`.
  bool Subtracts;
};

std::optional<PointerStep> asIntegerStep(Instruction &I) {
  Value *Base = nullptr, *Offset = nullptr;
  if (!I.getType()->isIntegerTy(64) ||
      !match(&I, m_CombineOr(m_Sub(m_Value(Base), m_Value(Offset)),
                             m_Add(m_Value(Base), m_Value(Offset)))))
    return std::nullopt;
  const bool Subtracts = I.getOpcode() == Instruction::Sub;
  if (!Subtracts && isa<PtrToIntInst>(Offset))
    std::swap(Base, Offset);
  // The difference of two addresses is no address.
  if (isa<PtrToIntInst>(Offset) ||
      (!isa<PtrToIntInst>(Base) && none_of(I.users(), IsaPred<IntToPtrInst>)))
    return std::nullopt;
  return {{&I, Base, Subtracts}};
}

std::optional<PointerStep> asBackwardStep(Instruction &I) {
  auto *Step = dyn_cast<GetElementPtrInst>(&I);
  if (!Step)
    return asIntegerStep(I);
  if (!I.getType()->isPointerTy() ||
      isa<AllocaInst, GlobalValue>(getUnderlyingObject(Step)))
    return std::nullopt;
  const DataLayout &Layout = I.getDataLayout();
  const bool Subtracts = any_of(Step->indices(), [](Value *Index) {
    return match(Index, m_SExtOrSelf(m_Neg(m_Value())));
  });
  const bool GoesForward =
      Step->hasNoUnsignedWrap() || all_of(Step->indices(), [&](Value *Index) {
        return isKnownNonNegative(Index, Layout);
      });
  // An iterator's `--` cannot get from one allocation to the start of another.
  APInt Offset(Layout.getIndexTypeSizeInBits(I.getType()), 0);
  const bool IsShort =
      Step->accumulateConstantOffset(Layout, Offset) &&
      Offset.sgt(-static_cast<int64_t>(abi::AllocationAlignment));
  if (IsShort || (GoesForward && !Subtracts))
    return std::nullopt;
  return {{&I, Step->getPointerOperand(), Subtracts}};
}

void announce(const PointerStep &Step) {
  Instruction &Pointer = *Step.Result;
  IRBuilder<> Builder(Pointer.getNextNode());
  Builder.SetCurrentDebugLocation(Pointer.getDebugLoc());
  const auto AddressOf = [&](Value *V) {
    return Builder.CreateFreeze(
        Builder.CreateBitOrPointerCast(V, Builder.getInt64Ty()));
  };
  // The result lies outside its object, so any claim to the contrary is false.
  Pointer.dropPoisonGeneratingFlags();
  Value *Address = AddressOf(&Pointer);
  Value *IsSuspect = Builder.CreateAnd(
      {Builder.CreateICmp(Step.Subtracts ? CmpInst::ICMP_NE : CmpInst::ICMP_ULT,
                          Address, AddressOf(Step.Base)),
       Builder.CreateIsNull(
           Builder.CreateAnd(Address, abi::AllocationAlignment - 1))});
  emitHostHook(Builder, IsSuspect, abi::SteppedBackName, Address);
}

} // namespace

bool announceBiasedPointers(Function &F) {
  // Kernels for the CPU device have this too.
  if (F.hasFnAttribute(Attribute::DisableSanitizerInstrumentation))
    return false;
  SmallVector<PointerStep> Steps;
  for (Instruction &I : instructions(F))
    if (const std::optional<PointerStep> Step = asBackwardStep(I);
        Step && leavesFunction(I))
      Steps.push_back(*Step);
  for_each(Steps, announce);
  return !Steps.empty();
}

} // namespace cudasan
