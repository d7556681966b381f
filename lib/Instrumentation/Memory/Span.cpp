// Accesses at constant distances from each other, which one check can cover.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Span.h"

#include "ArrayProofs.h"
#include "Instrumentation/Core/BoundedEntry.h"
#include "TensorCopies.h"
#include "llvm/Analysis/InstructionSimplify.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace cudasan {
namespace {

/// Larger ones take the general form of check, in which nothing can overflow.
std::optional<FixedSize> asFixed(Value *Size, const DataLayout &Layout) {
  auto *Constant = dyn_cast<ConstantInt>(Size);
  const APInt Most = computeKnownBits(Size, Layout).getMaxValue();
  if (!(Constant || Most.isPowerOf2()) || Most.isZero() || !Most.isIntN(32))
    return std::nullopt;
  return FixedSize{Most.getSExtValue(), Constant ? nullptr : Size};
}

Value *emitOrIfZero(IRBuilderBase &Builder, Value *UnlessZero, Value *Passes) {
  if (!UnlessZero)
    return Passes;
  // The size itself would take two registers.
  const std::optional<PredicatedSize> Size = PredicatedSize::of(UnlessZero);
  Value *IsSkipped = Size ? Builder.CreateNot(Size->Predicate)
                          : Builder.CreateIsNull(UnlessZero);
  // An address that is not used may be poison.
  return Builder.CreateOr(IsSkipped, Builder.CreateFreeze(Passes));
}

Value *emitAreInBounds(IRBuilderBase &Builder, Value *Position, int64_t Bytes,
                       const Origin &Object) {
  Value *Last = Builder.CreateSub(Object.End, Builder.getInt64(Bytes));
  if (auto *Known = dyn_cast<ConstantInt>(Last);
      Known && match(Object.Begin, m_Zero()))
    return Known->isNegative() ? Builder.getFalse()
                               : Builder.CreateICmpULE(Position, Last);
  Value *StartsInside = Builder.CreateICmpSGE(Position, Object.Begin);
  return Builder.CreateAnd(StartsInside, Builder.CreateICmpSLE(Position, Last));
}

/// With no instruction where \p Valid was made from a descriptor's extent.
Value *emitExtent(IRBuilderBase &Builder, const Origin &Valid) {
  Value *Given = simplifySubInst(Valid.End, Valid.Begin, false, false,
                                 Builder.GetInsertBlock()->getDataLayout());
  return Given ? Given : Builder.CreateSub(Valid.End, Valid.Begin);
}

/// Whether the subscripts from \p Low to before \p High after \p Subscript's
/// own are valid, by one comparison of 32 bits. Null unless that is enough.
Value *emitNarrowSubscriptsAreValid(IRBuilderBase &Builder, Marker Subscript,
                                    int64_t Low, int64_t High) {
  const DataLayout &Layout = Subscript.call().getDataLayout();
  const LinearForm Own =
      LinearForm::ofOffset(Subscript.position(), Builder.getInt64(0), Layout);
  const auto Added = static_cast<int64_t>(Own.Constant);
  if (Own.Terms.size() != 1 || !isInt<31>(Added) ||
      std::abs(Added) + High - Low > NarrowMargin)
    return nullptr;
  const auto [Index, Widening, Scale] = Own.Terms.front();
  if (Scale != 1 || Widening == LinearForm::Extension::Unsigned ||
      !Index->getType()->isIntegerTy() ||
      ComputeMaxSignificantBits(Index, Layout) > 32)
    return nullptr;
  const auto Narrow = [&](Value *V, int64_t Less) {
    return Builder.CreateSub(
        Builder.CreateTrunc(V, Builder.getInt32Ty()),
        ConstantInt::getSigned(Builder.getInt32Ty(), Less));
  };
  // Count values of the index are valid, from First on.
  Value *First = Narrow(Subscript.origin().Begin, Added + Low);
  Value *Count =
      Narrow(emitExtent(Builder, Subscript.origin()), High - Low - 1);
  if (High - Low > 1)
    Count = Builder.CreateBinaryIntrinsic(Intrinsic::smax, Count,
                                          Builder.getInt32(0));
  return Builder.CreateICmpULT(
      Builder.CreateSub(Builder.CreateSExtOrTrunc(Index, Builder.getInt32Ty()),
                        First),
      Count);
}

Value *emitOffsetBy(IRBuilderBase &Builder, Value *Position, int64_t Distance) {
  return Distance ? Builder.CreateAdd(Position, Builder.getInt64(Distance))
                  : Position;
}

/// A static object's size is a constant, or that of dynamic shared memory.
bool isSmall(const Origin &Object) {
  constexpr uint64_t LargestSmall = 1 << 24;
  uint64_t End = 0;
  return Object.isStatic() && match(Object.Begin, m_Zero()) &&
         ((match(Object.End, m_ConstantInt(End)) && End < LargestSmall) ||
          isa<ZExtInst>(Object.End));
}

/// For a size and an `int` offset that both have 32 bits, as the tile of a bulk
/// copy has; otherwise null. A negative offset becomes a huge one.
Value *emitNarrowIsInBounds(IRBuilderBase &Builder, Value *Position,
                            Value *Size, const Origin &Object) {
  const DataLayout &Layout = Builder.GetInsertBlock()->getDataLayout();
  if (!isSmall(Object) ||
      computeKnownBits(Size, Layout).countMaxActiveBits() > 32)
    return nullptr;
  const auto Offset = ScaledIndex::of(Position, Object.Begin, Layout);
  if (!Offset || !Offset->IsSigned || Offset->Scale != 1)
    return nullptr;
  Type *Word = Builder.getInt32Ty();
  Value *Room = Builder.CreateBinaryIntrinsic(
      Intrinsic::usub_sat, Builder.CreateTrunc(Object.End, Word),
      Builder.CreateFreeze(Builder.CreateTrunc(Position, Word)));
  return Builder.CreateICmpULE(Builder.CreateTrunc(Size, Word), Room);
}

Value *emitAnySizeIsInBounds(IRBuilderBase &Builder, Value *Position,
                             Value *Size, const Origin &Object) {
  if (Value *Narrow = emitNarrowIsInBounds(Builder, Position, Size, Object))
    return Narrow;
  Value *InBounds = Builder.CreateAnd(
      Builder.CreateICmpSGE(Position, Object.Begin),
      Builder.CreateICmpSLE(Position, Builder.CreateSub(Object.End, Size)));
  // A size of zero touches nothing; a negative one is a huge one.
  Value *Zero = Builder.getInt64(0);
  return emitOrIfZero(
      Builder, Size,
      Builder.CreateAnd(InBounds, Builder.CreateICmpSGT(Size, Zero)));
}

} // namespace

std::optional<PredicatedSize> PredicatedSize::of(Value *Size) {
  PredicatedSize Found = {nullptr, 1};
  const bool IsPredicated =
      match(Size, m_ZExtOrSelf(m_Select(m_Value(Found.Predicate),
                                        m_ConstantInt(Found.Bytes), m_Zero())))
          ? Found.Bytes != 0
          : match(Size, m_ZExt(m_Value(Found.Predicate))) &&
                Found.Predicate->getType()->isIntegerTy(1);
  return IsPredicated ? std::optional(Found) : std::nullopt;
}

Span::Span(Marker Leader)
    : Leader(Leader),
      Shape((isSmall(Leader.origin()) ? LinearForm::ofSmall : LinearForm::of)(
          Leader.position(), Leader.call().getDataLayout())),
      Size(asFixed(Leader.size(), Leader.call().getDataLayout())),
      // One byte of an enclosing word is enough.
      High(!Size                 ? 0
           : Leader.mayEnclose() ? 1
                                 : Size->Bytes) {}

std::optional<int64_t> Span::absorb(const Span &Other) {
  const auto Distance =
      static_cast<int64_t>(Other.Shape.Constant - Shape.Constant);
  if (!Size || !Other.Size || Size->UnlessZero != Other.Size->UnlessZero ||
      !isInt<31>(Distance) || !(Other.Leader.origin() == Leader.origin()) ||
      !Shape.hasSameTerms(Other.Shape))
    return std::nullopt;
  Low = std::min(Low, Distance + Other.Low);
  High = std::max(High, Distance + Other.High);
  return Distance;
}

Value *Span::emitIsInBounds(IRBuilderBase &Builder, BoundedEntry *Entry) const {
  Value *Position = Leader.position(), *Quick = nullptr;
  const Origin Object = Leader.origin();
  if (Value *MayOverrun = mayOverrunTensor(Leader.size()))
    return Builder.CreateIsNull(MayOverrun);
  if (Size && hasNarrowBounds(Leader))
    Quick = emitNarrowSubscriptsAreValid(Builder, Leader, Low, High);
  if (Size && !Quick && Object.isStatic())
    Quick = emitIndexIsInBounds(Builder, Position, Low, High, Object);
  else if (Size && !Quick && Entry)
    Quick = Entry->emitIsInBounds(Builder, Position, Low, High, Object);
  return Quick ? emitUnlessSkipped(Builder, Quick)
               : emitIsInBounds(Builder, Position, Object);
}

Value *Span::emitIsExactlyInBounds(IRBuilderBase &Builder,
                                   BoundedEntry *Entry) const {
  return emitOrIfZero(Builder, isExact() ? nullptr : Size->UnlessZero,
                      emitIsInBounds(Builder, Entry));
}

std::optional<ScaledIndex> Span::index(const BoundedEntry *Entry) const {
  const Origin Object = Leader.origin();
  if (!Size || !(Object.isStatic() ? match(Object.Begin, m_Zero())
                                   : Entry && Entry->hasBoundsOf(Object)))
    return std::nullopt;
  return ScaledIndex::of(Leader.position(),
                         Object.isStatic() ? Object.Begin : Object.Root,
                         Leader.call().getDataLayout());
}

/// An address is seldom misaligned, even where it is not used.
bool Span::isExact() const {
  return !(Size && Size->UnlessZero && Leader.isCondition() &&
           match(Leader.origin().End, m_One()));
}

Value *Span::emitUnlessSkipped(IRBuilderBase &Builder, Value *Passes) const {
  return isExact() ? emitOrIfZero(Builder, Size->UnlessZero, Passes)
                   : Builder.CreateFreeze(Passes);
}

Value *Span::emitIsInBounds(IRBuilderBase &Builder, Value *Position,
                            const Origin &Object) const {
  if (!Size)
    return emitAnySizeIsInBounds(Builder, Position, Leader.size(), Object);
  return emitUnlessSkipped(
      Builder, emitAreInBounds(Builder, emitOffsetBy(Builder, Position, Low),
                               High - Low, Object));
}

} // namespace cudasan
