// Rounds in any mode, with a processor that is set to round to nearest.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Formats.h"

using namespace llvm;

namespace cudasan::cpu {

Format takeFormat(Operation &Op) {
  DataType Type = Op.takeType(DataType::Float | DataType::Packed);
  return {Type, Op.take("ftz")};
}

std::optional<Rounding> takeRounding(Operation &Op, StringRef Suffix) {
  static constexpr std::pair<StringLiteral, Rounding> Modes[] = {
      {"rn", Rounding::Nearest},
      {"rz", Rounding::TowardZero},
      {"rm", Rounding::Down},
      {"rp", Rounding::Up}};
  for (auto [Name, Mode] : Modes)
    if (Op.take((Name + Suffix).str()))
      return Mode;
  return std::nullopt;
}

static Type *withLane(Value *Like, Type *Lane) {
  return Like->getType()->getWithNewType(Lane);
}

Value *toDouble(Operation &Op, Value *Number) {
  return Op.CreateFPExt(Number, withLane(Number, Op.getDoubleTy()));
}

Value *toBits(Operation &Op, Value *Number) {
  return Op.CreateBitCast(
      Number,
      withLane(Number, Op.getIntNTy(Number->getType()->getScalarSizeInBits())));
}

Value *magnitude(Operation &Op, Value *Number) {
  return Op.CreateUnaryIntrinsic(Intrinsic::fabs, Number);
}

Constant *numberLike(Value *Like, double Number) {
  return ConstantFP::get(Like->getType(), Number);
}

static Value *flush(Operation &Op, Value *Bits, Format Of) {
  if (!Of.Flushes)
    return Bits;
  uint64_t Sign = uint64_t(1) << (Of.Type.Bits - 1);
  unsigned ExponentBits = Of.Type.is(DataType::Half)     ? 5
                          : Of.Type.is(DataType::Double) ? 11
                                                         : 8;
  Value *Exponent = Op.CreateAnd(Bits, Sign - (Sign >> ExponentBits));
  return Op.CreateSelect(Op.CreateIsNull(Exponent), Op.CreateAnd(Bits, Sign),
                         Bits);
}

Value *decode(Operation &Op, Value *Bits, Format From) {
  Bits = flush(Op, Bits, From);
  Type *Float = withLane(Bits, Op.getFloatTy());
  switch (From.Type.Is) {
  case DataType::Half:
    return Op.CreateFPExt(
        Op.CreateBitCast(Bits, withLane(Bits, Op.getHalfTy())), Float);
  case DataType::BFloat:
    return Op.CreateBitCast(Op.CreateShl(resize(Op, Bits, 32), 16), Float);
  case DataType::Double:
    return Op.CreateBitCast(Bits, withLane(Bits, Op.getDoubleTy()));
  default:
    return Op.CreateBitCast(Bits, Float);
  }
}

namespace {
/// A result rounded to nearest, and what is missing from it. That is NaN where
/// the exact result is not finite.
struct Rounded {
  Value *Bits, *Error;
};
} // namespace

/// Moves to the neighbour on the exact result's side, if \p Mode wants that
/// one. With no mode, moves to the one whose last bit is set, which a later
/// rounding cannot take for a tie or for exact.
static Value *redirect(Operation &Op, Rounded Near,
                       std::optional<Rounding> Mode) {
  if (Mode == Rounding::Nearest)
    return Near.Bits;
  Value *Zero = numberLike(Near.Error, 0);
  Value *Low = Op.CreateFCmpOGT(Near.Error, Zero);
  Value *High = Op.CreateFCmpOLT(Near.Error, Zero);
  Value *Overshot = Op.CreateSelect(Op.CreateIsNeg(Near.Bits), Low, High);
  Value *Moves = !Mode
                     ? Op.CreateAnd(Op.CreateOr(Low, High),
                                    Op.CreateIsNull(Op.CreateAnd(Near.Bits, 1)))
                 : Mode == Rounding::Up   ? Low
                 : Mode == Rounding::Down ? High
                                          : Overshot;
  Value *Step = Op.CreateSelect(Overshot, constantLike(Near.Bits, -1),
                                constantLike(Near.Bits, 1));
  return Op.CreateSelect(Moves, Op.CreateAdd(Near.Bits, Step), Near.Bits);
}

/// Dekker's two-sum, whose error has the right sign even after an overflow.
Value *emitSumFor(Operation &Op, Value *A, Value *B, DataType Result,
                  Rounding Mode) {
  Value *InOrder = Op.CreateFCmpOGE(magnitude(Op, A), magnitude(Op, B));
  Value *Sum = Op.CreateFAdd(A, B);
  Value *Kept = Op.CreateFSub(Sum, Op.CreateSelect(InOrder, A, B));
  Value *Error = Op.CreateFSub(Op.CreateSelect(InOrder, B, A), Kept);
  Value *Bits = redirect(Op, {toBits(Op, Sum), Error},
                         Result.is(DataType::Double) ? std::optional(Mode)
                                                     : std::nullopt);
  return Op.CreateBitCast(Bits, A->getType());
}

static Value *narrowToFloat(Operation &Op, Value *Number,
                            std::optional<Rounding> Mode) {
  Value *Near = Op.CreateFPTrunc(Number, withLane(Number, Op.getFloatTy()));
  if (Near == Number)
    return toBits(Op, Number);
  return redirect(
      Op, {toBits(Op, Near), Op.CreateFSub(Number, toDouble(Op, Near))}, Mode);
}

static Value *narrowTo16Bits(Operation &Op, Value *Number, DataType To,
                             Rounding Mode) {
  Value *Wide = narrowToFloat(Op, Number, std::nullopt), *Bits;
  Number = decode(Op, Wide, {F32});
  if (To.is(DataType::Half)) {
    Bits = toBits(Op, Op.CreateFPTrunc(Number, withLane(Wide, Op.getHalfTy())));
  } else {
    Value *Bias = Op.CreateAdd(Op.CreateAnd(Op.CreateLShr(Wide, 16), 1),
                               constantLike(Wide, 0x7fff));
    Bits = resize(Op, Op.CreateLShr(Op.CreateAdd(Wide, Bias), 16), 16);
  }
  Bits =
      redirect(Op, {Bits, Op.CreateFSub(Number, decode(Op, Bits, {To}))}, Mode);
  return Op.CreateSelect(Op.CreateFCmpUNO(Number, Number),
                         constantLike(Bits, 0x7fff), Bits);
}

Value *encode(Operation &Op, Value *Number, Format To, Rounding Mode) {
  Value *Bits = To.Type.Bits == 64 ? toBits(Op, toDouble(Op, Number))
                : To.Type.Bits == 32
                    ? narrowToFloat(Op, Number, Mode)
                    : narrowTo16Bits(Op, Number, To.Type, Mode);
  return flush(Op, Bits, To);
}

Value *applyClamp(Operation &Op, Value *Number) {
  Value *Zero = numberLike(Number, 0), *One = numberLike(Number, 1);
  if (Op.take("relu"))
    return Op.CreateSelect(Op.CreateFCmpUGT(Number, Zero), Number, Zero);
  if (!Op.take("sat"))
    return Number;
  Number = Op.CreateSelect(Op.CreateFCmpOGT(Number, Zero), Number, Zero);
  return Op.CreateSelect(Op.CreateFCmpOLT(Number, One), Number, One);
}

} // namespace cudasan::cpu
