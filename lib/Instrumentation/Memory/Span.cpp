// Accesses at constant distances from each other, which one check can cover.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "cudasan/Instrumentation/Memory/Span.h"

using namespace llvm;

namespace cudasan {

Span::Span(Marker Leader)
    : Leader(Leader),
      Form(LinearForm::of(Leader.position(), Leader.call().getDataLayout())),
      High(Leader.constantSize().value_or(0)) {}

std::optional<int64_t> Span::absorb(const Span &Other) {
  const auto Distance =
      static_cast<int64_t>(Other.Form.Constant - Form.Constant);
  if (!Leader.constantSize() || !Other.Leader.constantSize() ||
      !isInt<31>(Distance) || !(Other.Leader.origin() == Leader.origin()) ||
      !Form.hasSameTerms(Other.Form))
    return std::nullopt;
  Low = std::min(Low, Distance + Other.Low);
  High = std::max(High, Distance + Other.High);
  return Distance;
}

Value *Span::emitIsInBounds(IRBuilderBase &Builder, Value *Position,
                            const Origin &Object) const {
  return cudasan::emitIsInBounds(
      Builder, emitOffsetBy(Builder, Position, Low),
      Leader.constantSize() ? Builder.getInt64(High - Low) : Leader.size(),
      Object);
}

Value *emitOffsetBy(IRBuilderBase &Builder, Value *Position, int64_t Distance) {
  return Distance ? Builder.CreateAdd(Position, Builder.getInt64(Distance))
                  : Position;
}

Value *emitIsInBounds(IRBuilderBase &Builder, Value *Position, Value *Size,
                      const Origin &Object) {
  auto *Bytes = dyn_cast<ConstantInt>(Size);
  const bool IsSmall =
      Bytes && Bytes->getValue().isIntN(40) && !Bytes->isZero();
  auto *Begin = dyn_cast<ConstantInt>(Object.Begin);
  auto *End = dyn_cast<ConstantInt>(Object.End);
  if (IsSmall && Begin && Begin->isZero() && End) {
    if (End->getValue().ult(Bytes->getValue()))
      return Builder.getFalse();
    // A subscript is mostly an int, and a GPU compares 32 bits at a time.
    if (auto *Widened = dyn_cast<CastInst>(Position);
        isa<SExtInst, ZExtInst>(Position) &&
        Widened->getSrcTy()->isIntegerTy(32) && End->getValue().isIntN(31))
      Position = Widened->getOperand(0);
    return Builder.CreateICmpULE(
        Position, Builder.CreateTrunc(Builder.CreateSub(End, Bytes),
                                      Position->getType()));
  }

  Value *InBounds = Builder.CreateAnd(
      Builder.CreateICmpSGE(Position, Object.Begin),
      Builder.CreateICmpSLE(Position, Builder.CreateSub(Object.End, Size)));
  if (IsSmall)
    return InBounds;
  // A size of zero touches nothing; a negative one is a huge one.
  Value *Zero = Builder.getInt64(0);
  return Builder.CreateOr(
      Builder.CreateICmpEQ(Size, Zero),
      Builder.CreateAnd(InBounds, Builder.CreateICmpSGT(Size, Zero)));
}

Value *emitOverlaps(IRBuilderBase &Builder, Value *Position, Value *Size,
                    const Origin &Object) {
  // The swapped ends of a dead object may be less than a word apart.
  Value *IsLive = Builder.CreateICmpSLT(Object.Begin, Object.End);
  Value *StartsInTime =
      Builder.CreateAnd(IsLive, Builder.CreateICmpSLT(Position, Object.End));
  Value *Overlaps = Builder.CreateAnd(
      StartsInTime,
      Builder.CreateICmpSGT(Position, Builder.CreateSub(Object.Begin, Size)));
  return Builder.CreateOr(Overlaps, Builder.CreateIsNull(Size));
}

} // namespace cudasan
