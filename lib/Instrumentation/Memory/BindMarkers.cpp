// Gives each remaining marker, and each call, the origins of its pointers.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Conditions.h"
#include "Instrumentation/Core/HiddenArguments.h"
#include "OriginTracer.h"
#include "Stages.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;

namespace cudasan {
namespace {

/// The shadow describes global memory only.
bool hasTraceableOrigin(Value *Pointer, const DataLayout &Layout) {
  Value *Base = baseOf(Pointer);
  return Base->getType()->getPointerAddressSpace() <=
             NVPTXAS::ADDRESS_SPACE_GLOBAL ||
         StaticObject::behind(Base, Layout) || isa<PHINode, SelectInst>(Base) ||
         hasPassedOrigin(Base);
}

void passOrigins(CallInst &Call, OriginTracer &Tracer) {
  for (const Argument &Parameter : Call.getCalledFunction()->args())
    if (const std::optional<unsigned> Index = hiddenOriginIndex(Parameter)) {
      const Origin Passed =
          Tracer.originAt(Call.getArgOperand(Parameter.getArgNo()), Call);
      Call.setArgOperand(*Index, Passed.Begin);
      Call.setArgOperand(*Index + 1, Passed.End);
      Call.setArgOperand(*Index + 2, Passed.Root);
    }
}

void returnOrigin(ReturnInst &Return, OriginTracer &Tracer) {
  auto *Result = cast<InsertValueInst>(Return.getReturnValue());
  const Origin Returned =
      Tracer.originAt(Result->getInsertedValueOperand(), Return);
  IRBuilder<> Builder(&Return);
  Value *Filled = Builder.CreateInsertValue(Result, Returned.Begin, 1);
  Filled = Builder.CreateInsertValue(Filled, Returned.End, 2);
  Return.setOperand(0, Builder.CreateInsertValue(Filled, Returned.Root, 3));
}

} // namespace

void completeConditions(Function &F, FunctionAnalysisManager &Analyses,
                        ModuleState &State) {
  for (Marker M : Marker::allIn(F))
    if (unplacedArrayOf(M))
      placeArray(M, State.Sites);
    else if (!M.isBound() && hasTraceableOrigin(M.pointer(), F.getDataLayout()))
      splitOffAlignment(M, Analyses.getResult<ScalarEvolutionAnalysis>(F),
                        State.Sites);
}

void bindMarkers(Function &F, ModuleState &State) {

  // Code is erased only at the end, since the tracer remembers values.
  OriginTracer Tracer(F, State);
  SmallVector<Marker> Untraced;
  for (Marker M : Marker::allIn(F)) {
    if (M.isBound())
      continue;
    Value *Pointer = M.pointer();
    if (!hasTraceableOrigin(Pointer, F.getDataLayout())) {
      remarkUnchecked(M.call(), abi::Unchecked::UnknownObject);
      State.Accesses[M.access()].Unchecked = abi::Unchecked::UnknownObject;
      Untraced.push_back(M);
      continue;
    }
    const Origin Object = Tracer.originAt(Pointer, M.call());
    IRBuilder<> Builder(&M.call());
    M.bind(emitAddress(Builder, Pointer), Object);
    if (auto *Arg = dyn_cast<Argument>(baseOf(Pointer)); Arg && Arg->hasName())
      M.setArgumentName(Arg->getName().split('.').first);
  }
  for (Instruction &I : instructions(F)) {
    if (auto *Call = dyn_cast<CallInst>(&I); Call && Call->getCalledFunction())
      passOrigins(*Call, Tracer);
    if (auto *Return = dyn_cast<ReturnInst>(&I); Return && returnsOrigin(&F))
      returnOrigin(*Return, Tracer);
  }
  for (Marker M : Untraced)
    M.erase();
}

} // namespace cudasan
