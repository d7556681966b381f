// Turns PTX's integer arithmetic into IR.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Integers.h"

#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace cudasan::ptx {
namespace {

class IntegerEmitter {
public:
  IntegerEmitter(IRBuilderBase &Builder, const Statement &S, OperandReader Read)
      : Builder(Builder), S(S), Read(Read),
        Bits(bitsOfType(S.Modifiers.back())),
        IsSigned(S.Modifiers.back().starts_with("s")) {}

  Value *run() {
    if (S.Name == "setp")
      return compare();
    const StringRef Mode = S.Modifiers.size() == 2 ? S.Modifiers[0] : "";
    if (S.Name == "cvt")
      return isIntegerType(Mode) && S.Operands.size() == 2
                 ? resize(source(1), bitsOfType(Mode))
                 : nullptr;
    if (S.Name == "mul" || S.Name == "mad")
      return Mode == "lo" || Mode == "wide" ? multiply(Mode == "wide")
                                            : nullptr;
    return S.Modifiers.size() == 1 ? withOnlyType() : nullptr;
  }

private:
  Value *source(size_t Index, unsigned Width = 0) {
    return Index < S.Operands.size()
               ? Read(S.Operands[Index], Width ? Width : Bits)
               : nullptr;
  }
  Value *resize(Value *V, unsigned Width) {
    return V ? Builder.CreateIntCast(V, Builder.getIntNTy(Width), IsSigned) : V;
  }

  Value *withOnlyType() {
    if (S.Name == "mov")
      return source(1);
    if (S.Name == "not")
      return emitBinary(Builder, Instruction::Xor, source(1),
                        Builder.getInt(APInt::getAllOnes(Bits)));
    if (S.Name == "neg")
      return emitBinary(Builder, Instruction::Sub, Builder.getIntN(Bits, 0),
                        source(1));
    if (S.Name == "selp") {
      const std::array Parts = {source(3, 1), source(1), source(2)};
      return is_contained(Parts, nullptr)
                 ? nullptr
                 : Builder.CreateSelect(Parts[0], Parts[1], Parts[2]);
    }
    if (S.Name == "min" || S.Name == "max")
      return extreme();
    if (S.Name == "bfe")
      return field();
    auto Operation = binaryOperation(S.Name);
    if (!Operation)
      return nullptr;
    if (IsSigned && S.Name == "shr")
      Operation = Instruction::AShr;
    Value *Left = source(1);
    return emitBinary(Builder, *Operation, Left,
                      source(2, Instruction::isShift(*Operation) ? 32 : Bits));
  }

  Value *multiply(bool IsWide) {
    const unsigned Width = IsWide ? 2 * Bits : Bits;
    Value *Left = resize(source(1), Width);
    Value *Product =
        emitBinary(Builder, Instruction::Mul, Left, resize(source(2), Width));
    return S.Name == "mad" ? emitBinary(Builder, Instruction::Add, Product,
                                        source(3, Width))
                           : Product;
  }

  Value *extreme() {
    Value *Left = source(1), *Right = source(2);
    const Intrinsic::ID Which =
        S.Name == "min" ? (IsSigned ? Intrinsic::smin : Intrinsic::umin)
                        : (IsSigned ? Intrinsic::smax : Intrinsic::umax);
    return Left && Right ? Builder.CreateBinaryIntrinsic(Which, Left, Right)
                         : nullptr;
  }

  /// Only an unsigned field at a constant place.
  Value *field() {
    auto *First = dyn_cast_or_null<ConstantInt>(source(2, 32));
    auto *Length = dyn_cast_or_null<ConstantInt>(source(3, 32));
    if (IsSigned || !First || !Length || First->uge(Bits) || Length->uge(Bits))
      return nullptr;
    return emitBinary(
        Builder, Instruction::And,
        emitBinary(Builder, Instruction::LShr, source(1), First),
        Builder.getInt(APInt::getLowBitsSet(Bits, Length->getZExtValue())));
  }

  Value *compare() {
    const auto Order =
        StringSwitch<std::optional<CmpInst::Predicate>>(S.Modifiers[0])
            .Case("eq", CmpInst::ICMP_EQ)
            .Case("ne", CmpInst::ICMP_NE)
            .Cases({"lt", "lo"}, CmpInst::ICMP_ULT)
            .Cases({"le", "ls"}, CmpInst::ICMP_ULE)
            .Cases({"gt", "hi"}, CmpInst::ICMP_UGT)
            .Cases({"ge", "hs"}, CmpInst::ICMP_UGE)
            .Default(std::nullopt);
    // The form `setp.lt.and.s32 p, a, b, q` has one more modifier and operand.
    if (!Order || S.Operands.size() != S.Modifiers.size() + 1)
      return nullptr;
    Value *Left = source(1), *Right = source(2);
    if (!Left || !Right)
      return nullptr;
    Value *Holds = Builder.CreateICmp(
        IsSigned ? ICmpInst::getSignedPredicate(*Order) : *Order, Left, Right);
    if (S.Operands.size() == 3)
      return Holds;
    const auto Operation = binaryOperation(S.Modifiers[1]);
    return Operation ? emitBinary(Builder, *Operation, Holds, source(3, 1))
                     : nullptr;
  }

  IRBuilderBase &Builder;
  const Statement &S;
  OperandReader Read;
  const unsigned Bits;
  const bool IsSigned;
};

} // namespace

bool isIntegerType(StringRef Modifier) {
  return bitsOfType(Modifier) && !Modifier.contains('x') &&
         !Modifier.contains('f') && !Modifier.contains('m');
}

std::optional<Instruction::BinaryOps> binaryOperation(StringRef Name) {
  return StringSwitch<std::optional<Instruction::BinaryOps>>(Name)
      .Cases({"add", "+"}, Instruction::Add)
      .Cases({"sub", "-"}, Instruction::Sub)
      .Case("*", Instruction::Mul)
      .Cases({"and", "&"}, Instruction::And)
      .Cases({"or", "|"}, Instruction::Or)
      .Cases({"xor", "^"}, Instruction::Xor)
      .Cases({"shl", "<<"}, Instruction::Shl)
      .Case("shr", Instruction::LShr)
      .Default(std::nullopt);
}

Value *emitBinary(IRBuilderBase &Builder, Instruction::BinaryOps Operation,
                  Value *Left, Value *Right) {
  if (!Left || !Right)
    return nullptr;
  if (!Instruction::isShift(Operation))
    return Builder.CreateBinOp(Operation, Left, Right);
  Type *Result = Left->getType();
  const unsigned Longest = Result->getIntegerBitWidth() - 1;
  Value *Fits =
      Builder.CreateICmpULE(Right, ConstantInt::get(Right->getType(), Longest));
  auto IfFits = [&](Value *Then, uint64_t Else) {
    return Fits == Builder.getTrue()
               ? Then
               : Builder.CreateSelect(Fits, Then,
                                      ConstantInt::get(Result, Else));
  };
  Value *Count = Builder.CreateZExtOrTrunc(Right, Result);
  return Operation == Instruction::AShr
             ? Builder.CreateAShr(Left, IfFits(Count, Longest))
             : IfFits(Builder.CreateBinOp(Operation, Left, Count), 0);
}

Value *emitIntegerResult(IRBuilderBase &Builder, const Statement &S,
                         OperandReader Read) {
  return !S.Modifiers.empty() && isIntegerType(S.Modifiers.back())
             ? IntegerEmitter(Builder, S, Read).run()
             : nullptr;
}

} // namespace cudasan::ptx
