// Inlines the functions that are handed a lambda which captures by reference.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Closures.h"

#include "Analysis/InlinePTX.h"
#include "Analysis/StaticObject.h"
#include "Instrumentation/Core/Marker.h"
#include "Instrumentation/Core/ModuleState.h"
#include "llvm/ADT/SetOperations.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace cudasan {
namespace {

/// Bounds the growth of a function with very many such calls.
constexpr unsigned MostInlinedInstructions = 100000;

bool holdsFloatingPoint(const Type *Held) {
  return Held->isFloatingPointTy() ||
         any_of(Held->subtypes(), holdsFloatingPoint);
}

/// Inlining could fuse other products and sums, and would make two barriers of
/// one. A callee that calls nothing cannot be recursive.
bool behavesTheSameInlined(Instruction &I) {
  if (any_of(I.operand_values(), [](const Value *Operand) {
        return holdsFloatingPoint(Operand->getType());
      }))
    return false;
  auto *Call = dyn_cast<CallBase>(&I);
  // PTX with a result may be arithmetic on halves, which IR holds in integers.
  if (Call && Call->isInlineAsm())
    return Marker::of(I) || (I.getType()->isVoidTy() && isPlainPTX(I));
  if (Call)
    return isa<IntrinsicInst>(I) && !Call->isConvergent();
  auto *Local = dyn_cast<AllocaInst>(&I);
  return !Local || Local->isStaticAlloca();
}

bool mayInline(const CallInst &Call) {
  Function *Callee = Call.getCalledFunction();
  return Callee && isChecked(*Callee) && !Call.isNoInline() &&
         !Callee->isInterposable() && !Callee->isVarArg() &&
         AttributeFuncs::areInlineCompatible(*Call.getFunction(), *Callee) &&
         all_of(instructions(Callee), behavesTheSameInlined);
}

/// Leaves out those with floating-point variables, whose move to registers
/// could change how the caller's own arithmetic is fused.
SmallPtrSet<Value *, 4> closuresOf(Function &F) {
  SmallPtrSet<Value *, 4> Closures, WithFloatingPoint;
  for (Instruction &I : instructions(F)) {
    auto *Store = dyn_cast<StoreInst>(&I);
    auto *Captured =
        Store ? dyn_cast<AllocaInst>(Store->getValueOperand()) : nullptr;
    if (!Captured)
      continue;
    Value *Holder = stripOffsets(Store->getPointerOperand());
    if (isa<AllocaInst>(Holder))
      Closures.insert(Holder);
    if (holdsFloatingPoint(Captured->getAllocatedType()))
      WithFloatingPoint.insert(Holder);
  }
  set_subtract(Closures, WithFloatingPoint);
  return Closures;
}

} // namespace

bool inlineClosureCalls(Function &F) {
  const SmallPtrSet<Value *, 4> Closures = closuresOf(F);
  if (Closures.empty() || F.hasOptNone())
    return false;
  auto IsClosure = [&](Value *Passed) { return Closures.contains(Passed); };
  SmallVector<CallInst *> Calls;
  unsigned Instructions = 0;
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallInst>(&I);
        Call && any_of(Call->args(), IsClosure) && mayInline(*Call)) {
      Instructions += Call->getCalledFunction()->getInstructionCount();
      if (Instructions > MostInlinedInstructions)
        break;
      Calls.push_back(Call);
    }
  for (CallInst *Call : Calls) {
    InlineFunctionInfo Info;
    InlineFunction(*Call, Info, /*MergeAttributes=*/true);
  }
  return !Calls.empty();
}

} // namespace cudasan
