// The forms of cvt.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Formats.h"

#include <cmath>

using namespace llvm;

namespace cudasan::cpu {

static constexpr DataType F16{DataType::Half, 16};

static Value *roundToWhole(Operation &Op, Value *Number, Rounding Mode) {
  return Op.CreateUnaryIntrinsic(Mode == Rounding::Nearest
                                     ? Intrinsic::roundeven
                                 : Mode == Rounding::Up   ? Intrinsic::ceil
                                 : Mode == Rounding::Down ? Intrinsic::floor
                                                          : Intrinsic::trunc,
                                 Number);
}

static Value *limitMagnitude(Operation &Op, Value *Number, double Most) {
  Value *Limit = numberLike(Number, Most);
  return Op.CreateSelect(Op.CreateFCmpOGT(magnitude(Op, Number), Limit),
                         Op.CreateCopySign(Limit, Number), Number);
}

/// With two sources, the first is the upper lane.
static Value *readSources(Operation &Op, Format From, unsigned Lanes) {
  Value *A = readFloat(Op, 1, From);
  if (Lanes == 2 && From.Type.Lanes == 1)
    return Op.CreateInsertElement(
        Op.CreateVectorSplat(2, readFloat(Op, 2, From)), A, 1);
  if (Lanes != From.Type.Lanes)
    Op.refuse();
  return A;
}

static Value *integerToInteger(Operation &Op, DataType To, DataType From) {
  Value *A = Op.read(1, From);
  if (Op.take("sat"))
    return saturate(
        Op, resize(Op, A, 2 * std::max(From.Bits, To.Bits), From.isSigned()),
        To);
  return resize(Op, A, To.Bits, From.isSigned());
}

static Value *floatToInteger(Operation &Op, DataType To, Format From) {
  Op.ignore({"sat"});
  std::optional<Rounding> Mode = takeRounding(Op, "i");
  if (!Mode)
    Op.refuse();
  Value *A = readFloat(Op, 1, From);
  if (Mode && Mode != Rounding::TowardZero)
    A = roundToWhole(Op, A, *Mode);
  Value *Whole = Op.CreateIntrinsic(
      Op.bitsType(To),
      To.isSigned() ? Intrinsic::fptosi_sat : Intrinsic::fptoui_sat, A);
  // NaN gives zero only if neither type has 64 bits.
  if (To.Bits < 64 && From.Type.Bits < 64)
    return Whole;
  return Op.CreateSelect(Op.CreateFCmpUNO(A, A),
                         Op.getInt(APInt::getSignMask(To.Bits)), Whole);
}

static Value *integerToFloat(Operation &Op, Format To, DataType From) {
  Rounding Mode = takeRounding(Op).value_or(Rounding::Nearest);
  auto Convert = [&](Value *Whole, Type *Float) {
    return From.isSigned() ? Op.CreateSIToFP(Whole, Float)
                           : Op.CreateUIToFP(Whole, Float);
  };
  Value *A = Op.read(1, From), *Number;
  if (Mode == Rounding::Nearest && To.Type.is(DataType::Single)) {
    Number = Convert(A, Op.getFloatTy());
  } else if (From.Bits < 64 ||
             (Mode == Rounding::Nearest && To.Type.is(DataType::Double))) {
    Number = Convert(A, Op.getDoubleTy());
  } else {
    // Each half fits a double.
    Value *Low = Op.CreateAnd(A, UINT32_MAX);
    Value *High = Convert(Op.CreateXor(A, Low), Op.getDoubleTy());
    Low = Convert(Low, Op.getDoubleTy());
    Number = emitSumFor(Op, High, Low, To.Type, Mode);
  }
  return encode(Op, applyClamp(Op, Number), To, Mode);
}

static Value *floatToFloat(Operation &Op, Format To, Format From) {
  Value *A = readSources(Op, From, To.Type.Lanes);
  if (std::optional<Rounding> Mode = takeRounding(Op, "i"))
    A = roundToWhole(Op, A, *Mode);
  if (To.Type.Bits == 16 && Op.take("satfinite"))
    A = limitMagnitude(Op, A, To.Type.is(DataType::Half) ? 65504 : 0x1.fep127);
  return encode(Op, applyClamp(Op, A), To,
                takeRounding(Op).value_or(Rounding::Nearest));
}

/// A float whose lowest 13 bits are zero.
static Value *toTensorFloat(Operation &Op) {
  constexpr unsigned Dropped = 13, Unit = 1 << Dropped;
  Op.require({"f32"});
  Value *A = applyClamp(Op, readFloat(Op, 1, {F32}));
  if (Op.take("satfinite"))
    A = limitMagnitude(Op, A, 0x1.ffcp127);
  Value *Bits = toBits(Op, A);
  StringRef Mode = Op.require({"rna", "rn", "rz"});
  Value *Bias = Op.getInt32(Mode == "rna" ? Unit / 2 : 0);
  if (Mode == "rn")
    Bias = Op.CreateAdd(Op.CreateAnd(Op.CreateLShr(Bits, Dropped), 1),
                        Op.getInt32(Unit / 2 - 1));
  Value *NotANumber = Mode == "rna" ? Bits : Op.getInt32(INT32_MAX);
  return Op.CreateAnd(Op.CreateSelect(Op.CreateFCmpUNO(A, A), NotANumber,
                                      Op.CreateAdd(Bits, Bias)),
                      ~(Unit - 1));
}

namespace {
/// An 8-bit float. Times Scale, it is a half with fewer bits of fraction.
struct ByteFormat {
  StringLiteral Name;
  unsigned FractionBits;
  double Scale, SmallestNormal, Largest;
};
} // namespace

static Value *toByteFloats(Operation &Op, const ByteFormat &To) {
  Op.require({"satfinite"});
  Format From{Op.takeType(DataType::Float | DataType::Packed, 32)};
  Value *A = applyClamp(Op, readSources(Op, From, 2));
  Value *Size = magnitude(Op, limitMagnitude(Op, A, To.Largest));
  // Adding a number whose last place is the format's rounds to that place.
  Value *Binade = Op.CreateMaxNum(
      decode(Op, Op.CreateAnd(toBits(Op, Size), 0x7f800000), {F32}),
      numberLike(A, To.SmallestNormal));
  Value *Big =
      Op.CreateFMul(Binade, numberLike(A, 1 << (23 - To.FractionBits)));
  Size = Op.CreateFSub(Op.CreateFAdd(Size, Big), Big);
  Value *Half = encode(Op, Op.CreateFMul(Size, numberLike(A, To.Scale)), {F16});
  Value *Byte = resize(Op, Op.CreateLShr(Half, 10 - To.FractionBits), 8);
  Value *Sign = Op.CreateShl(resize(Op, Op.CreateIsNeg(toBits(Op, A)), 8), 7);
  return Op.CreateSelect(Op.CreateFCmpUNO(A, A), constantLike(Byte, 0x7f),
                         Op.CreateOr(Byte, Sign));
}

static Value *fromByteFloats(Operation &Op, const ByteFormat &From) {
  Op.require({"f16x2"});
  Value *Bytes = resize(Op, Op.read(1, {DataType::Untyped, 8, 2}), 16);
  Value *Size = Op.CreateAnd(Bytes, 0x7f);
  Value *Half = Op.CreateOr(Op.CreateShl(Size, 10 - From.FractionBits),
                            Op.CreateShl(Op.CreateXor(Bytes, Size), 8));
  Value *A = decode(Op, Half, {F16});
  A = Op.CreateSelect(Op.CreateICmpEQ(Size, constantLike(Size, 0x7f)),
                      numberLike(A, NAN),
                      Op.CreateFDiv(A, numberLike(A, From.Scale)));
  return encode(Op, applyClamp(Op, A), {F16});
}

/// Two saturated values, below what is left of an optional third.
static Value *pack(Operation &Op) {
  Op.require({"sat"});
  Op.require({"s32"});
  StringRef Name =
      Op.require({"u16", "s16", "u8", "s8", "u4", "s4", "u2", "s2"});
  DataType To{Name[0] == 's' ? DataType::Signed : DataType::Unsigned, 0};
  Name.drop_front().getAsInteger(10, To.Bits);
  Value *Packed = Op.take("b32") ? Op.read(3, B32) : Op.getInt32(0);
  for (unsigned Index : {1, 2})
    Packed = Op.CreateOr(Op.CreateShl(Packed, To.Bits),
                         resize(Op, saturate(Op, Op.read(Index, S32), To), 32));
  return Packed;
}

static void convert(Operation &Op) {
  if (Op.take("pack"))
    return Op.result(pack(Op));
  if (Op.take("tf32"))
    return Op.result(toTensorFloat(Op));
  static constexpr ByteFormat ByteFormats[] = {
      {"e4m3x2", 3, 0x1p-8, 0x1p-6, 448}, {"e5m2x2", 2, 1, 0x1p-14, 57344}};
  for (const ByteFormat &Each : ByteFormats) {
    bool IsSource = Op.endsWith(Each.Name);
    if (Op.take(Each.Name)) {
      Op.require({"rn"});
      return Op.result(IsSource ? fromByteFloats(Op, Each)
                                : toByteFloats(Op, Each));
    }
  }

  constexpr unsigned Numbers = DataType::Integer | DataType::Float;
  DataType To = Op.takeType(Numbers | DataType::Packed);
  DataType From = Op.takeType(Numbers);
  // Only floats are flushed.
  bool Flushes = Op.take("ftz");
  Format Result{To, Flushes && To.is(DataType::Single)};
  Format Source{From, Flushes && From.is(DataType::Single)};
  if (To.is(DataType::Float) && From.is(DataType::Float))
    Op.result(floatToFloat(Op, Result, Source));
  else if (To.Lanes > 1)
    Op.refuse();
  else if (To.is(DataType::Float))
    Op.result(integerToFloat(Op, Result, From));
  else
    Op.result(From.is(DataType::Float) ? floatToInteger(Op, To, Source)
                                       : integerToInteger(Op, To, From),
              To.isSigned());
}

ArrayRef<Handler> conversionHandlers() {
  static const Handler Handlers[] = {{"cvt", convert}};
  return Handlers;
}

} // namespace cudasan::cpu
