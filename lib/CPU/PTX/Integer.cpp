// Integer arithmetic, with its SIMD forms.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Operation.h"
#include "Registers.h"

using namespace llvm;

namespace cudasan::cpu {

static DataType takeInteger(Operation &Op) {
  return Op.takeType(DataType::Integer | DataType::Packed);
}

/// Operand \p Index, widened so that arithmetic on it cannot overflow.
static Value *readWide(Operation &Op, unsigned Index, DataType Type) {
  return resize(Op, Op.read(Index, Type), 2 * Type.Bits, Type.isSigned());
}

/// Adds as .sat, .cc and the instruction's last letter say. The hardware
/// subtracts by adding the complement and 1, so its flag is then set if there
/// was no borrow; that shows where sums and differences share a chain.
static Value *emitSum(Operation &Op, DataType Type, Value *A, Value *B,
                      bool Subtract = false) {
  bool CarryIn = Op.name().ends_with("c");
  bool CarryOut = Type.Lanes == 1 && Op.take("cc");
  if (!CarryIn && !CarryOut) {
    if (Type.isSigned() && Op.take("sat"))
      return Op.CreateBinaryIntrinsic(
          Subtract ? Intrinsic::ssub_sat : Intrinsic::sadd_sat, A, B);
    return Subtract ? Op.CreateSub(A, B) : Op.CreateAdd(A, B);
  }
  if (Type.Lanes > 1) {
    Op.refuse();
    return A;
  }
  Register Flag = Op.registers().carry();
  unsigned Bits = A->getType()->getScalarSizeInBits();
  Value *Carry = CarryIn ? resize(Op, Op.CreateLoad(Flag.Type, Flag.Slot), 1)
                         : Op.getInt1(Subtract);
  Value *Sum = resize(Op, A, 2 * Bits);
  for (Value *Term : {Subtract ? Op.CreateNot(B) : B, Carry})
    Sum = Op.CreateAdd(Sum, resize(Op, Term, 2 * Bits));
  if (CarryOut)
    Op.CreateStore(Op.CreateZExtOrTrunc(Op.CreateLShr(Sum, Bits), Flag.Type),
                   Flag.Slot);
  return resize(Op, Sum, Bits);
}

static void addOrSubtract(Operation &Op) {
  DataType Type = takeInteger(Op);
  Op.result(emitSum(Op, Type, Op.read(1, Type), Op.read(2, Type),
                    Op.name().starts_with("sub")));
}

static void multiply(Operation &Op) {
  DataType Type = Op.takeType(DataType::Integer);
  bool Is24 = Op.name().ends_with("24");
  auto Factor = [&](unsigned Index) {
    return resize(Op, Op.read(Index, {Type.Is, Is24 ? 24 : Type.Bits}),
                  2 * Type.Bits, Type.isSigned());
  };
  Value *Product = Op.CreateMul(Factor(1), Factor(2));
  StringRef Part = Op.require({"lo", "hi", "wide"});
  if (Is24 && Type.Bits != 32)
    return Op.refuse();
  if (Part == "hi")
    Product = Op.CreateLShr(Product, Is24 ? 16 : Type.Bits);
  if (Part == "wide")
    Type.Bits *= 2;
  Product = resize(Op, Product, Type.Bits);
  Op.result(Op.name().starts_with("mul")
                ? Product
                : emitSum(Op, Type, Product, Op.read(3, Type)));
}

/// A GPU does not trap: division by zero gives all ones, and the one quotient
/// that overflows wraps.
static void divide(Operation &Op) {
  DataType Type = Op.takeType(DataType::Integer);
  Value *A = Op.read(1, Type), *B = Op.read(2, Type);
  Value *Ones = constantLike(A, -1);
  Value *ByZero = Op.CreateIsNull(B), *Traps = ByZero;
  if (Type.isSigned()) {
    Value *Lowest = Op.getInt(APInt::getSignedMinValue(Type.Bits));
    Traps = Op.CreateOr(Traps, Op.CreateAnd(Op.CreateICmpEQ(A, Lowest),
                                            Op.CreateICmpEQ(B, Ones)));
  }
  B = Op.CreateSelect(Traps, constantLike(B, 1), B);
  auto Opcode = Op.name() == "div"
                    ? (Type.isSigned() ? Instruction::SDiv : Instruction::UDiv)
                    : (Type.isSigned() ? Instruction::SRem : Instruction::URem);
  Op.result(Op.CreateSelect(ByZero, Ones, Op.CreateBinOp(Opcode, A, B)));
}

static Value *emitExtreme(Operation &Op, StringRef Which, bool Signed, Value *A,
                          Value *B) {
  return Op.CreateBinaryIntrinsic(
      Which == "min" ? (Signed ? Intrinsic::smin : Intrinsic::umin)
                     : (Signed ? Intrinsic::smax : Intrinsic::umax),
      A, B);
}

static Value *emitAbsolute(Operation &Op, Value *A) {
  return Op.CreateBinaryIntrinsic(Intrinsic::abs, A, Op.getFalse());
}

static void extreme(Operation &Op) {
  DataType Type = takeInteger(Op);
  Value *Chosen = emitExtreme(Op, Op.name(), Type.isSigned(), Op.read(1, Type),
                              Op.read(2, Type));
  if (Type.isSigned() && Op.take("relu"))
    Chosen = emitExtreme(Op, "max", true, Chosen, constantLike(Chosen, 0));
  Op.result(Chosen);
}

static void changeSign(Operation &Op) {
  Value *A = Op.read(1, Op.takeType(DataType::Signed));
  Op.result(Op.name() == "neg" ? Op.CreateNeg(A) : emitAbsolute(Op, A));
}

static void addDifference(Operation &Op) {
  DataType Type = Op.takeType(DataType::Integer);
  Value *Difference = emitAbsolute(
      Op, Op.CreateSub(readWide(Op, 1, Type), readWide(Op, 2, Type)));
  Op.result(Op.CreateAdd(resize(Op, Difference, Type.Bits), Op.read(3, Type)));
}

/// The lanes of a 32-bit operand, each widened to \p Bits.
static Value *readLanes(Operation &Op, unsigned Index, DataType Type,
                        unsigned Lanes, unsigned Bits) {
  return resize(Op, Op.read(Index, {Type.Is, 32 / Lanes, Lanes}), Bits,
                Type.isSigned());
}

static void dotProduct(Operation &Op) {
  unsigned Lanes = Op.name() == "dp4a" ? 4 : 2;
  Value *A = readLanes(Op, 1, Op.takeType(DataType::Integer), Lanes, 32);
  Value *B = readLanes(Op, 2, Op.takeType(DataType::Integer), 4, 32);
  if (Lanes == 2) {
    int First = Op.require({"lo", "hi"}) == "hi" ? 2 : 0;
    B = Op.CreateShuffleVector(B, {First, First + 1});
  }
  Op.result(
      Op.CreateAdd(Op.CreateAddReduce(Op.CreateMul(A, B)), Op.read(3, B32)));
}

/// The operation of a video instruction, on widened values.
static Value *emitVideo(Operation &Op, StringRef Name, Value *A, Value *B) {
  if (Name == "add")
    return Op.CreateAdd(A, B);
  if (Name == "sub")
    return Op.CreateSub(A, B);
  if (Name == "absdiff")
    return emitAbsolute(Op, Op.CreateSub(A, B));
  if (Name == "avrg") {
    // Halves round away from zero.
    Value *Sum = Op.CreateAdd(A, B);
    return Op.CreateAShr(
        Op.CreateAdd(Sum, Op.CreateZExt(Op.CreateIsNotNeg(Sum), A->getType())),
        1);
  }
  if (Name == "set")
    return Op.CreateZExt(
        Op.CreateICmp(takeIntegerComparison(Op, /*Signed=*/true), A, B),
        A->getType());
  if (Name == "shl" || Name == "shr") {
    B = Op.require({"clamp", "wrap"}) == "wrap"
            ? Op.CreateAnd(B, 31)
            : emitExtreme(Op, "min", false, B, constantLike(B, 32));
    return Name == "shl" ? Op.CreateShl(A, B) : Op.CreateAShr(A, B);
  }
  return emitExtreme(Op, Name, true, A, B);
}

/// vadd, vadd2, vadd4 and their like, on whole registers.
static void video(Operation &Op) {
  StringRef Name = Op.name().drop_front();
  unsigned Lanes = Name.consume_back("4") ? 4 : Name.consume_back("2") ? 2 : 1;
  DataType Result = Name == "set" ? B32 : Op.takeType(DataType::Integer);
  Result.Bits = 32 / Lanes;
  const DataType OfA = Op.takeType(DataType::Integer),
                 OfB = Op.takeType(DataType::Integer);
  Value *A = readLanes(Op, 1, OfA, Lanes, 64);
  Value *B = readLanes(Op, 2, OfB, Lanes, 64);
  Value *Wide = emitVideo(Op, Name, A, B);
  if (Op.take("add")) {
    Wide = resize(Op, Wide, 32);
    return Op.result(Op.CreateAdd(Lanes > 1 ? Op.CreateAddReduce(Wide) : Wide,
                                  Op.read(3, B32)));
  }
  // The last operand supplies the lanes that are not written, which are none.
  if (Lanes > 1)
    Op.operand(3);
  const bool Saturates = Name != "shl" && Op.take("sat");
  // A GPU does not saturate these as the PTX manual says.
  if (Saturates && Lanes == 1 &&
      !(Result.isSigned() && OfA.isSigned() && OfB.isSigned()))
    Op.refuse();
  Op.result(Saturates ? saturate(Op, Wide, Result)
                      : resize(Op, Wide, Result.Bits));
}

ArrayRef<Handler> integerHandlers() {
  constexpr unsigned Integer = DataType::Integer;
  static const Handler Handlers[] = {
      {"abs", changeSign, Integer},
      {"add", addOrSubtract, Integer},
      {"addc", addOrSubtract},
      {"div", divide, Integer},
      {"dp2a", dotProduct},
      {"dp4a", dotProduct},
      {"mad", multiply, Integer},
      {"mad24", multiply},
      {"madc", multiply},
      {"max", extreme, Integer},
      {"min", extreme, Integer},
      {"mul", multiply, Integer},
      {"mul24", multiply},
      {"neg", changeSign, Integer},
      {"rem", divide},
      {"sad", addDifference},
      {"sub", addOrSubtract, Integer},
      {"subc", addOrSubtract},
      {"vabsdiff", video},
      {"vabsdiff2", video},
      {"vabsdiff4", video},
      {"vadd", video},
      {"vadd2", video},
      {"vadd4", video},
      {"vavrg2", video},
      {"vavrg4", video},
      {"vmax", video},
      {"vmax2", video},
      {"vmax4", video},
      {"vmin", video},
      {"vmin2", video},
      {"vmin4", video},
      {"vset", video},
      {"vset2", video},
      {"vset4", video},
      {"vshl", video},
      {"vshr", video},
      {"vsub", video},
      {"vsub2", video},
      {"vsub4", video},
  };
  return Handlers;
}

} // namespace cudasan::cpu
