// The steps by which one function passes unwritten bits on.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Trail.h"

#include "Analysis/PointerBase.h"
#include "Instrumentation/Core/SourceFrames.h"
#include "llvm/IR/DebugInfoMetadata.h"

using namespace llvm;

namespace cudasan {
namespace {

using abi::Operation;

constexpr unsigned WidestElement = 64;

bool appendElements(Type *Whole, uint64_t Offset, const DataLayout &Layout,
                    SmallVectorImpl<Element> &Found) {
  constexpr size_t MostElements = 256;
  if (auto *Struct = dyn_cast<StructType>(Whole))
    return all_of(enumerate(Struct->elements()), [&](const auto &Member) {
      return appendElements(
          Member.value(),
          Offset +
              Layout.getStructLayout(Struct)->getElementOffset(Member.index()),
          Layout, Found);
    });
  if (auto *Vector = dyn_cast<FixedVectorType>(Whole);
      Vector || Whole->isArrayTy()) {
    Type *Each = Whole->getContainedType(0);
    return all_of(seq<uint64_t>(Vector ? Vector->getNumElements()
                                       : Whole->getArrayNumElements()),
                  [&](uint64_t Index) {
                    return appendElements(
                        Each, Offset + Index * Layout.getTypeAllocSize(Each),
                        Layout, Found);
                  });
  }
  if (!Whole->isIntOrPtrTy() && !Whole->isFloatingPointTy())
    return false;
  const unsigned Bits = Layout.getTypeSizeInBits(Whole);
  for (unsigned Done = 0; Done < Bits; Done += WidestElement)
    Found.push_back({std::min(Bits - Done, WidestElement),
                     Offset + Done / CHAR_BIT, Whole->isFloatingPointTy()});
  return Found.size() <= MostElements;
}

unsigned wordsFor(unsigned Bits, bool HasWholeBytes) {
  return HasWholeBytes && Bits % CHAR_BIT == 0 ? 1 : Bits <= 32 ? 2 : 3;
}

bool hasResult(Operation Does) {
  return Does <= Operation::LoadFragment || Does == Operation::Receive ||
         Does >= Operation::Shuffle;
}

} // namespace

SmallVector<Element, 1> elementsOf(Type *Whole, const DataLayout &Layout) {
  SmallVector<Element, 1> Found;
  if (!appendElements(Whole, 0, Layout, Found))
    Found.clear();
  return Found;
}

Value *Scalar::emit(IRBuilderBase &Builder) const {
  const DataLayout &Layout = Builder.GetInsertBlock()->getDataLayout();
  Value *Part = Of;
  unsigned Left = Index;
  while (Part->getType()->isAggregateType()) {
    unsigned Member = 0;
    for (;; ++Member) {
      const unsigned Count =
          elementsOf(ExtractValueInst::getIndexedType(Part->getType(), Member),
                     Layout)
              .size();
      if (Left < Count)
        break;
      Left -= Count;
    }
    Part = Builder.CreateExtractValue(Part, Member);
  }
  if (Type *Vector = Part->getType(); Vector->isVectorTy()) {
    const unsigned Each = elementsOf(Vector->getScalarType(), Layout).size();
    Part = Builder.CreateExtractElement(Part, Left / Each);
    Left %= Each;
  }
  if (Part->getType()->isPointerTy())
    return emitAddress(Builder, Part);
  const unsigned Bits = Layout.getTypeSizeInBits(Part->getType());
  Part = Builder.CreateBitCast(Part, Builder.getIntNTy(Bits));
  return Bits <= WidestElement
             ? Part
             : Builder.CreateTrunc(
                   Builder.CreateLShr(Part, Left * WidestElement),
                   Builder.getInt64Ty());
}

bool Step::isPure() const { return hasResult(Does); }

Shadows Trail::plainShadowsOf(Value *V) const {
  Shadows Found = Known.lookup(V);
  if (Found.empty())
    Found.resize(elementsOf(V->getType(), Layout).size(), Clean);
  for (Shadow &Each : Found)
    if (Instruction *Use = Uses.lookup(Each);
        Use && (Use == At || Dominators.dominates(Use, At)))
      Each = Clean;
  return Found;
}

Shadows Trail::shadowsOf(Value *V) {
  Shadows Found = plainShadowsOf(V);
  for (const unsigned Index : seq(Found.size()))
    Found[Index] = Adjust({V, Index}, Found[Index]);
  return Found;
}

Shadow Trail::shadowOf(Value *V, unsigned Index) {
  const Shadows All = plainShadowsOf(V);
  return Index < All.size() ? Adjust({V, Index}, All[Index]) : Clean;
}

void Trail::define(Value *V, Shadows Own) {
  if (any_of(Own, [](Shadow Each) { return Each != Clean; })) {
    assert(Own.size() == elementsOf(V->getType(), Layout).size());
    Known[V] = std::move(Own);
  }
}

Shadow Trail::add(Step New) {
  const bool IsSource =
      New.Does >= Operation::Declared && New.Does <= Operation::Receive;
  if (!IsSource && !New.A && !New.B && !New.To)
    return Clean;
  if (!New.To && hasResult(New.Does)) {
    New.To = Definitions.size();
    Definitions.push_back(
        {wordsFor(New.Bits, New.IsReal || New.Does == Operation::Mix ||
                                New.Does == Operation::MixHalves)});
  }
  New.At = Place;
  New.IsBefore = IsBefore;
  assert((!New.IsUrgent || IsBefore) && "it would come too late");
  Steps.push_back(std::move(New));
  return Steps.back().To;
}

Shadow Trail::addPhi(const Element &Of, const BasicBlock &In) {
  Definitions.push_back({wordsFor(Of.Bits, Of.IsReal), &In});
  return Definitions.size() - 1;
}

Shadow Trail::mix(ArrayRef<Shadow> Operands, unsigned Bits) {
  SmallVector<Shadow> Left(
      make_filter_range(Operands, [](Shadow Each) { return Each != Clean; }));
  Shadow Result = Left.size() > 1 ? Left.pop_back_val() : Clean;
  for (const Shadow Next : Left)
    Result = add({Operation::Mix, Bits, Next, Result});
  return Result;
}

Shadow Trail::shift(Operation How, Shadow A, unsigned Bits, unsigned Distance) {
  return Distance ? add({How, Bits, A, Clean, nullptr,
                         ConstantInt::get(Type::getInt32Ty(F.getContext()),
                                          Distance)})
                  : A;
}

Shadow Trail::masked(Shadow A, unsigned Bits, uint64_t Mask) {
  return add({Operation::And, Bits, A, Clean, nullptr,
              ConstantInt::get(Type::getInt64Ty(F.getContext()), Mask)});
}

Shadow Trail::truncated(Shadow A, unsigned Bits) {
  return add({Operation::Move, Bits, A});
}

Shadow Trail::signExtended(Shadow A, unsigned From, unsigned To) {
  return shift(Operation::ShiftRightSigned,
               shift(Operation::ShiftLeft, A, To, To - From), To, To - From);
}

Shadow Trail::join(Shadow A, Shadow B, unsigned Bits) {
  return A && B ? add({Operation::Join, Bits, A, B}) : A ? A : B;
}

Shadows Trail::regroup(ArrayRef<Shadow> From, unsigned FromBits,
                       unsigned ToBits, unsigned ToCount) {
  Shadows To(ToCount, Clean);
  for (const unsigned Index : seq(ToCount)) {
    const unsigned Begin = Index * ToBits;
    for (unsigned Part = Begin / FromBits;
         Part < From.size() && Part * FromBits < Begin + ToBits; ++Part) {
      const unsigned Start = Part * FromBits;
      Shadow Moved = Start < Begin ? shift(Operation::ShiftRight, From[Part],
                                           FromBits, Begin - Start)
                                   : shift(Operation::ShiftLeft, From[Part],
                                           ToBits, Start - Begin);
      if (Start <= Begin && Start + FromBits > Begin + ToBits)
        Moved = truncated(Moved, ToBits);
      To[Index] = join(To[Index], Moved, ToBits);
    }
  }
  return To;
}

void Trail::decide(Value *V, Shadow Decider) {
  Shadows Own = plainShadowsOf(V);
  for (const auto &[Each, Part] :
       zip_equal(Own, elementsOf(V->getType(), Layout)))
    if (Decider)
      Each = add({Operation::Decide, Part.Bits, Each, Decider});
  define(V, std::move(Own));
}

std::function<SiteTable::Chain()> Trail::siteOfUse() const {
  return [I = At, &State = State] {
    return describeFinding(abi::Finding::Uninitialized, *I, State);
  };
}

void Trail::use(Shadow A, Operation How) {
  if (!A || isIgnored())
    return;
  Step New = {How, 0, A};
  // A bad address may stop the kernel.
  New.IsUrgent = IsBefore && How != Operation::UseIfComputed;
  New.Site = siteOfUse();
  add(std::move(New));
  if (How == Operation::Use)
    Uses[A] = At;
}

void Trail::useAsAddress(Shadow A) {
  use(A, A && isInLibrary() ? Operation::UseOfGlobal : Operation::Use);
}

bool Trail::isInTileLibrary() const {
  const DILocation *Frame = At->getDebugLoc();
  if (!Frame || !Frame->getLine())
    return F.getName().contains("3cub") || F.getName().contains("6thrust");
  for (; Frame && isLibraryHeader(Frame->getFile(), State);
       Frame = Frame->getInlinedAt())
    for (const StringRef Folder : {"/cub/", "/thrust/", "/cooperative_groups/"})
      if (Frame->getFilename().contains(Folder))
        return true;
  return false;
}

bool Trail::isInLibrary() const {
  return cudasan::isInLibrary(*At, State) || isInTileLibrary();
}

} // namespace cudasan
