// Instructions that move, combine and count bits.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Operation.h"

using namespace llvm;

namespace cudasan::cpu {

static constexpr unsigned AnyInteger = DataType::Untyped | DataType::Integer;

static Value *atMost(Operation &Op, Value *A, unsigned Limit) {
  return Op.CreateBinaryIntrinsic(Intrinsic::umin, A, constantLike(A, Limit));
}

/// Unlike LLVM's shifts, PTX's are defined for any \p Amount.
static Value *emitShift(Operation &Op, Instruction::BinaryOps Opcode, Value *A,
                        Value *Amount) {
  unsigned Bits = A->getType()->getIntegerBitWidth();
  Value *Shifted =
      Op.CreateBinOp(Opcode, A, resize(Op, atMost(Op, Amount, Bits - 1), Bits));
  if (Opcode == Instruction::AShr)
    return Shifted;
  return Op.CreateSelect(Op.CreateICmpULT(Amount, constantLike(Amount, Bits)),
                         Shifted, constantLike(A, 0));
}

/// \p Length ones from bit \p Position, as far as they fit.
static Value *emitMask(Operation &Op, unsigned Bits, Value *Position,
                       Value *Length) {
  Value *Ones = Op.getInt(APInt::getAllOnes(Bits));
  return emitShift(Op, Instruction::Shl,
                   Op.CreateNot(emitShift(Op, Instruction::Shl, Ones, Length)),
                   Position);
}

/// The lowest \p Length bits of \p A, extended.
static Value *emitLowBits(Operation &Op, Value *A, Value *Length, bool Signed) {
  unsigned Bits = A->getType()->getIntegerBitWidth();
  Value *Excess = Op.CreateSub(Op.getInt32(Bits), atMost(Op, Length, Bits));
  return emitShift(Op, Signed ? Instruction::AShr : Instruction::LShr,
                   emitShift(Op, Instruction::Shl, A, Excess), Excess);
}

static Value *readByte(Operation &Op, unsigned Index) {
  return Op.CreateAnd(Op.read(Index, B32), 0xff);
}

/// A count of bits, limited as .clamp or .wrap says.
static Value *readCount(Operation &Op, unsigned Index, StringRef Mode) {
  Value *Count = Op.read(Index, B32);
  return Mode == "wrap" ? Op.CreateAnd(Count, 31) : atMost(Op, Count, 32);
}

/// Operands 2 and 1 as the upper and lower half of one value.
static Value *readJoined(Operation &Op) {
  return Op.CreateOr(Op.CreateShl(resize(Op, Op.read(2, B32), 64), 32),
                     resize(Op, Op.read(1, B32), 64));
}

static void move(Operation &Op) {
  DataType Type = Op.takeType(DataType::Scalar | DataType::Predicate, 128);
  auto IsVector = [&](unsigned Index) {
    return Op.operand(Index).Is == ptx::Operand::Kind::Vector;
  };
  if (!IsVector(0) && !IsVector(1))
    return Op.result(Op.read(1, Type));

  const std::vector<ptx::Operand> &Parts = Op.operand(IsVector(1)).Parts;
  if (!is_contained({1, 2, 4}, int(Parts.size())) ||
      Type.Bits < 8 * Parts.size())
    return Op.refuseOperands();
  DataType Part{DataType::Untyped, unsigned(Type.Bits / Parts.size())};
  if (!IsVector(1)) {
    Value *Whole = Op.read(1, Type);
    for (auto [Index, Target] : enumerate(Parts))
      Op.write(Target,
               resize(Op, Op.CreateLShr(Whole, Index * Part.Bits), Part.Bits));
    return;
  }
  Value *Whole = Op.getIntN(Type.Bits, 0);
  for (auto [Index, Source] : enumerate(Parts))
    Whole =
        Op.CreateOr(Op.CreateShl(resize(Op, Op.read(Source, Part), Type.Bits),
                                 Index * Part.Bits),
                    Whole);
  Op.result(Whole);
}

template <Instruction::BinaryOps Opcode> static void logic(Operation &Op) {
  DataType Type = Op.takeType(AnyInteger | DataType::Predicate);
  Op.result(Op.CreateBinOp(Opcode, Op.read(1, Type), Op.read(2, Type)));
}

static void invert(Operation &Op) {
  Value *A = Op.read(1, Op.takeType(AnyInteger | DataType::Predicate));
  Op.result(Op.name() == "not" ? Op.CreateNot(A) : Op.CreateIsNull(A));
}

/// Bit 4a + 2b + c of the table is the result for those inputs.
static void lookUpLogic(Operation &Op) {
  Op.require({"b32"});
  Value *Table = Op.read(4, B32), *Result = Op.getInt32(0);
  for (unsigned Row = 0; Row < 8; ++Row) {
    Value *Term = Op.CreateNeg(Op.CreateAnd(Op.CreateLShr(Table, Row), 1));
    for (unsigned Index : {1, 2, 3}) {
      Value *Input = Op.read(Index, B32);
      Term = Op.CreateAnd(Term, Row & 8 >> Index ? Input : Op.CreateNot(Input));
    }
    Result = Op.CreateOr(Term, Result);
  }
  Op.result(Result);
}

static void shift(Operation &Op) {
  DataType Type = Op.takeType(AnyInteger);
  auto Right = Type.isSigned() ? Instruction::AShr : Instruction::LShr;
  Op.result(emitShift(Op, Op.name() == "shl" ? Instruction::Shl : Right,
                      Op.read(1, Type), Op.read(2, B32)));
}

static void funnelShift(Operation &Op) {
  Op.require({"b32"});
  Value *Count =
      resize(Op, readCount(Op, 3, Op.require({"clamp", "wrap"})), 64);
  Value *Joined = readJoined(Op);
  Op.result(resize(Op,
                   Op.require({"l", "r"}) == "l"
                       ? Op.CreateLShr(Op.CreateShl(Joined, Count), 32)
                       : Op.CreateLShr(Joined, Count),
                   32));
}

static Value *emitLeadingZeros(Operation &Op, Value *A) {
  return resize(Op, Op.CreateBinaryIntrinsic(Intrinsic::ctlz, A, Op.getFalse()),
                32);
}

static void countLeadingZeros(Operation &Op) {
  Op.result(emitLeadingZeros(Op, Op.read(1, Op.takeType(DataType::Untyped))));
}

template <Intrinsic::ID Id> static void unary(Operation &Op) {
  Op.result(
      Op.CreateUnaryIntrinsic(Id, Op.read(1, Op.takeType(DataType::Untyped))));
}

static void findHighestBit(Operation &Op) {
  DataType Type = Op.takeType(DataType::Integer);
  Value *A = Op.read(1, Type);
  if (Type.isSigned())
    A = Op.CreateXor(A, Op.CreateAShr(A, Type.Bits - 1));
  Value *Zeros = emitLeadingZeros(Op, A);
  Op.result(Op.CreateSelect(
      Op.CreateIsNull(A), Op.getInt32(-1),
      Op.take("shiftamt") ? Zeros
                          : Op.CreateSub(Op.getInt32(Type.Bits - 1), Zeros)));
}

/// Finds set bit number |offset|, counting up or down from a base.
static void findNthBit(Operation &Op) {
  Op.require({"b32"});
  Value *Mask = Op.read(1, B32), *Base = Op.read(2, B32);
  Value *Offset = Op.read(3, B32), *Down = Op.CreateIsNeg(Offset);
  auto Mirrored = [&](Value *Position) {
    return Op.CreateSelect(Down, Op.CreateSub(Op.getInt32(31), Position),
                           Position);
  };
  Mask = Op.CreateSelect(
      Down, Op.CreateUnaryIntrinsic(Intrinsic::bitreverse, Mask), Mask);
  // An offset of 0 asks about the base alone.
  Value *AtBase = Op.CreateIsNull(Offset), *One = Op.getInt32(1);
  Mask = Op.CreateAnd(Mask,
                      emitMask(Op, 32, Mirrored(Base),
                               Op.CreateSelect(AtBase, One, Op.getInt32(32))));
  Value *Wanted = Op.CreateSelect(
      AtBase, One, Op.CreateSelect(Down, Op.CreateNeg(Offset), Offset));
  auto TooFew = [&](Value *Bits) {
    return Op.CreateICmpULT(Op.CreateUnaryIntrinsic(Intrinsic::ctpop, Bits),
                            Wanted);
  };
  // Bisects for the last position that has too few bits below it.
  Value *Position = Op.getInt32(0);
  for (unsigned Step = 16; Step; Step /= 2) {
    Value *Further = Op.CreateOr(Position, Step);
    Position = Op.CreateSelect(TooFew(emitLowBits(Op, Mask, Further, false)),
                               Further, Position);
  }
  Op.result(Op.CreateSelect(TooFew(Mask), Op.getInt32(-1), Mirrored(Position)));
}

static void extractField(Operation &Op) {
  DataType Type = Op.takeType(DataType::Integer);
  Value *Shifted =
      emitShift(Op, Type.isSigned() ? Instruction::AShr : Instruction::LShr,
                Op.read(1, Type), readByte(Op, 2));
  Op.result(emitLowBits(Op, Shifted, readByte(Op, 3), Type.isSigned()));
}

static void insertField(Operation &Op) {
  DataType Type = Op.takeType(DataType::Untyped);
  Value *Position = readByte(Op, 3);
  Value *Mask = emitMask(Op, Type.Bits, Position, readByte(Op, 4));
  Value *Field = emitShift(Op, Instruction::Shl, Op.read(1, Type), Position);
  Op.result(Op.CreateOr(Op.CreateAnd(Field, Mask),
                        Op.CreateAnd(Op.read(2, Type), Op.CreateNot(Mask))));
}

static void makeMask(Operation &Op) {
  Op.require({"b32"});
  StringRef Mode = Op.require({"clamp", "wrap"});
  Op.result(emitMask(Op, 32, readCount(Op, 1, Mode), readCount(Op, 2, Mode)));
}

static void extendLowBits(Operation &Op) {
  bool Signed = Op.require({"u32", "s32"}) == "s32";
  Op.result(emitLowBits(Op, Op.read(1, B32),
                        readCount(Op, 2, Op.require({"clamp", "wrap"})),
                        Signed));
}

/// A mode of prmt is a choice among four ordinary selectors.
static Value *readByteSelectors(Operation &Op) {
  static constexpr std::pair<StringLiteral, uint64_t> Modes[] = {
      {"f4e", 0x6543'5432'4321'3210}, {"b4e", 0x0123'7012'6701'5670},
      {"rc8", 0x3333'2222'1111'0000}, {"ecl", 0x3333'3222'3211'3210},
      {"ecr", 0x3210'2210'1110'0000}, {"rc16", 0x3232'1010'3232'1010}};
  Value *Control = resize(Op, Op.read(3, B32), 64);
  for (auto [Mode, Selectors] : Modes)
    if (Op.take(Mode))
      return Op.CreateLShr(Op.getInt64(Selectors),
                           Op.CreateShl(Op.CreateAnd(Control, 3), 4));
  return Control;
}

static void permuteBytes(Operation &Op) {
  Op.require({"b32"});
  Value *Bytes = readJoined(Op), *Selectors = readByteSelectors(Op);
  Value *Result = Op.getInt32(0);
  for (unsigned Index = 0; Index < 4; ++Index) {
    Value *Selector = Op.CreateLShr(Selectors, 4 * Index);
    Value *Byte = resize(
        Op, Op.CreateLShr(Bytes, Op.CreateShl(Op.CreateAnd(Selector, 7), 3)),
        8);
    Byte = Op.CreateSelect(Op.CreateIsNull(Op.CreateAnd(Selector, 8)), Byte,
                           Op.CreateAShr(Byte, 7));
    Result = Op.CreateOr(Op.CreateShl(resize(Op, Byte, 32), 8 * Index), Result);
  }
  Op.result(Result);
}

ArrayRef<Handler> bitHandlers() {
  static const Handler Handlers[] = {
      {"and", logic<Instruction::And>},
      {"bfe", extractField},
      {"bfi", insertField},
      {"bfind", findHighestBit},
      {"bmsk", makeMask},
      {"brev", unary<Intrinsic::bitreverse>},
      {"clz", countLeadingZeros},
      {"cnot", invert},
      {"fns", findNthBit},
      {"lop3", lookUpLogic},
      {"mov", move},
      {"not", invert},
      {"or", logic<Instruction::Or>},
      {"popc", unary<Intrinsic::ctpop>},
      {"prmt", permuteBytes},
      {"shf", funnelShift},
      {"shl", shift},
      {"shr", shift},
      {"szext", extendLowBits},
      {"xor", logic<Instruction::Xor>},
  };
  return Handlers;
}

} // namespace cudasan::cpu
