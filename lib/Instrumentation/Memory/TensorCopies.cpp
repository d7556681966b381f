// Describes the bytes that a tensor copy touches, from its map.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "TensorCopies.h"

#include "Instrumentation/Core/DeviceRuntime.h"
#include "cudasan/ABI/TensorMaps.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace cudasan {
namespace {

/// The kernel's argument that has the whole of \p Map, and the offset in that.
std::pair<Argument *, int64_t> argumentWith(Value *Map,
                                            const DataLayout &Layout) {
  int64_t Offset = 0;
  for (Value *Previous = nullptr; Map != Previous;) {
    Previous = Map;
    int64_t Step = 0;
    Map = GetPointerBaseWithConstantOffset(Map, Step, Layout);
    Offset += Step;
    Value *Inner = nullptr;
    const APInt *Term = nullptr;
    if (match(Map, m_IntToPtr(m_PtrToInt(m_Value(Inner)))) ||
        match(Map, m_IntToPtr(
                       m_AddLike(m_PtrToInt(m_Value(Inner)), m_APInt(Term))))) {
      Map = Inner;
      Offset += Term ? Term->getSExtValue() : 0;
    }
  }
  auto *Whole = dyn_cast<Argument>(Map);
  const bool HasMap = Whole && Whole->hasByValAttr() &&
                      Whole->getParent()->hasKernelCallingConv() &&
                      Offset >= 0 &&
                      Offset + abi::TensorMapWords * sizeof(uint64_t) <=
                          Whole->getPassPointeeByValueCopySize(Layout);
  return {HasMap ? Whole : nullptr, Offset};
}

} // namespace

void describeTensorCopy(const AsyncOperation &Operation, const BulkCopy &Copy,
                        SmallVectorImpl<MemoryAccess> &Found) {
  IRBuilder<> Builder(Operation.At);
  auto Add = [&](bool Writes, Value *Pointer, Value *Size, Align Alignment) {
    Found.push_back({Operation.At,
                     Writes ? AccessKind::Write : AccessKind::Read, Pointer,
                     Size, /*MayEnclose=*/false, Alignment});
  };
  auto IfRuns = [&](Value *V) {
    return Operation.Runs == Builder.getTrue()
               ? V
               : Builder.CreateSelect(Operation.Runs, V,
                                      Constant::getNullValue(V->getType()));
  };
  Add(/*Writes=*/false, Copy.Map,
      IfRuns(Builder.getInt64(abi::TensorMapWords * sizeof(uint64_t))),
      Align(1));

  Value *Summary =
      runtime::emitSummarizeTensor(Builder, Copy.Map, Operation.Runs);
  Value *Extent = runtime::emitMeasureTensorCopy(
      Builder, Copy.Map,
      IfRuns(Builder.CreateIsNotNull(
          Builder.CreateExtractElement(Summary, abi::MayOverrun))),
      Copy.Coordinates);
  Value *Tensor = Builder.CreateIntToPtr(
      Builder.CreateExtractElement(Extent, abi::AddressOfTensor),
      Builder.getPtrTy());
  Value *First = Builder.CreatePtrAdd(
      Tensor, Builder.CreateExtractElement(Extent, abi::FirstTouched));
  Add(Copy.IsFromShared, First,
      Builder.CreateExtractElement(Extent, abi::BytesTouched), Align(1));
  Found.back().Is = AccessRole::Tensor;

  Add(!Copy.IsFromShared, Copy.IsFromShared ? Copy.Source : Copy.Destination,
      IfRuns(Builder.CreateZExt(
          Builder.CreateExtractElement(Summary, abi::BytesOfBox),
          Builder.getInt64Ty())),
      Align(BulkAlignment));
}

bool hoistLookUpsOfConstantMaps(Function &F, const LoopInfo &Loops) {
  const auto Queries = to_vector(make_pointer_range(
      make_filter_range(instructions(F), [](const Instruction &I) {
        return runtime::summarizesTensor(I) || runtime::measuresTensorCopy(I);
      })));
  bool HasFound = false;
  for (Instruction *I : Queries) {
    auto &Call = cast<CallInst>(*I);
    const auto [Whole, Offset] =
        argumentWith(Call.getArgOperand(0), F.getDataLayout());
    if (!Whole || Call.doesNotAccessMemory())
      continue;
    if (runtime::summarizesTensor(Call)) {
      if (const Loop *Inner = Loops.getLoopFor(Call.getParent()))
        if (BasicBlock *Before = Inner->getOutermostLoop()->getLoopPreheader())
          Call.moveBefore(Before->getTerminator()->getIterator());
      Call.setArgOperand(1,
                         ConstantInt::get(Call.getArgOperand(1)->getType(), 1));
    }
    IRBuilder<> Builder(&Call);
    Call.setArgOperand(0,
                       Builder.CreatePtrAdd(Whole, Builder.getInt64(Offset)));
    Call.setDoesNotAccessMemory();
    HasFound = true;
  }
  return HasFound;
}

Value *mayOverrunTensor(Value *Size) {
  Value *Extent = nullptr;
  return match(Size, m_ExtractElt(m_Value(Extent), m_Value())) &&
                 runtime::measuresTensorCopy(*Extent)
             ? cast<CallInst>(Extent)->getArgOperand(1)
             : nullptr;
}

} // namespace cudasan
