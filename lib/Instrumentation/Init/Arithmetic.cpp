// The steps for instructions that work on registers alone.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Arithmetic.h"

#include "llvm/IR/InstVisitor.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace cudasan {
namespace {

using abi::Operation;

class ArithmeticFollower : public InstVisitor<ArithmeticFollower, bool> {
public:
  ArithmeticFollower(Instruction &I, Trail &Path)
      : I(I), Path(Path), Results(elementsOf(I.getType(), Path.Layout)) {}

  static bool visitInstruction(Instruction &) { return false; }

  bool visitFreezeInst(FreezeInst &) { return keep(); }
  bool visitUnaryOperator(UnaryOperator &) { return mixOperands(); }
  bool visitFCmpInst(FCmpInst &) { return mixOperands(); }

  bool visitBinaryOperator(BinaryOperator &Binary) {
    const bool IsWide = Binary.getType()->getScalarSizeInBits() > 64;
    switch (Binary.getOpcode()) {
    case Instruction::And:
      return withValues(Operation::And);
    case Instruction::Or:
      return cast<PossiblyDisjointInst>(Binary).isDisjoint()
                 ? withValues(Operation::Join)
                 : withValues(Operation::Or);
    case Instruction::Xor:
      return followMerge() || withValues(Operation::Xor);
    case Instruction::Add:
      return withValues(Operation::Add);
    case Instruction::Sub:
      return withValues(Operation::Subtract);
    case Instruction::Mul:
      return withValues(IsWide ? Operation::Add : Operation::Multiply);
    case Instruction::Shl:
      return IsWide ? shiftWide() : shift(Operation::ShiftLeft);
    case Instruction::LShr:
      return IsWide ? shiftWide() : shift(Operation::ShiftRight);
    case Instruction::AShr:
      return IsWide ? shiftWide() : shift(Operation::ShiftRightSigned);
    default:
      return mixOperands();
    }
  }

  bool visitICmpInst(ICmpInst &Compare) {
    Type *Compared = Compare.getOperand(0)->getType()->getScalarType();
    if (!Compared->isIntegerTy() || Compared->getIntegerBitWidth() > 64)
      return mixOperands();
    // The runtime knows only `<`, and its opposite.
    const bool Swaps = ICmpInst::isGT(Compare.getPredicate()) ||
                       ICmpInst::isLE(Compare.getPredicate());
    const auto Kind = Compare.isEquality() ? abi::Comparison::Equal
                      : Compare.isSigned() ? abi::Comparison::Signed
                                           : abi::Comparison::Unsigned;
    return each([&](unsigned Index) {
      return binary(Operation::Compare, Compared->getIntegerBitWidth(),
                    I.getOperand(Swaps), I.getOperand(!Swaps), Index,
                    static_cast<uint8_t>(Kind));
    });
  }

  bool visitSelectInst(SelectInst &Choice) {
    // In `a && b`, a written false decides the result from either side.
    Value *Left = nullptr, *Right = nullptr;
    const bool IsAnd =
        match(&Choice, m_LogicalAnd(m_Value(Left), m_Value(Right)));
    if (IsAnd || match(&Choice, m_LogicalOr(m_Value(Left), m_Value(Right))))
      return each([&](unsigned Index) {
        return binary(IsAnd ? Operation::And : Operation::Or, 1, Left, Right,
                      Index);
      });
    Value *Condition = Choice.getCondition();
    return each([&](unsigned Index) {
      const unsigned Own = Condition->getType()->isVectorTy() ? Index : 0;
      Step Chosen = {Operation::Select, Results[Index].Bits, operand(1, Index),
                     operand(2, Index), Scalar(Condition, Own)};
      Chosen.IsReal = Results[Index].IsReal;
      const Shadow Result = Path.add(std::move(Chosen));
      return decided(Result, operand(0, Own), Index);
    });
  }

  bool visitCastInst(CastInst &Cast) {
    const auto From = elementsOf(Cast.getSrcTy(), Path.Layout);
    if (From.empty() || Results.empty())
      return true;
    if (!isa<BitCastInst, TruncInst, ZExtInst, SExtInst, PtrToIntInst,
             IntToPtrInst, AddrSpaceCastInst>(Cast))
      return mixOperands();
    if (isa<BitCastInst>(Cast) || From.size() != Results.size())
      return regroup(Path.shadowsOf(I.getOperand(0)), From[0].Bits);
    return each([&](unsigned Index) {
      const unsigned Old = From[Index].Bits, New = Results[Index].Bits;
      const Shadow A = operand(0, Index);
      return New < Old             ? Path.truncated(A, New)
             : isa<SExtInst>(Cast) ? Path.signExtended(A, Old, New)
                                   : A;
    });
  }

  bool visitGetElementPtrInst(GetElementPtrInst &Address) {
    return Address.hasAllConstantIndices() && Results.size() == 1
               ? keep()
               : mixOperands();
  }

  bool visitExtractValueInst(ExtractValueInst &Extract) {
    const unsigned First = firstElement(Extract.getIndices());
    return each([&](unsigned Index) { return plain(0, First + Index); });
  }

  bool visitInsertValueInst(InsertValueInst &Insert) {
    return insert(firstElement(Insert.getIndices()));
  }

  bool visitExtractElementInst(ExtractElementInst &Extract) {
    auto *Place = dyn_cast<ConstantInt>(Extract.getIndexOperand());
    return !Place || each([&](unsigned Index) {
      return plain(0, Place->getZExtValue() * Results.size() + Index);
    });
  }

  bool visitInsertElementInst(InsertElementInst &Insert) {
    auto *Place = dyn_cast<ConstantInt>(Insert.getOperand(2));
    return !Place || Insert.getType()->getScalarSizeInBits() > 64 ||
           insert(Place->getZExtValue());
  }

  bool visitShuffleVectorInst(ShuffleVectorInst &Shuffle) {
    const int Count = cast<FixedVectorType>(Shuffle.getOperand(0)->getType())
                          ->getNumElements();
    return Shuffle.getShuffleMask().size() != Results.size() ||
           each([&](unsigned Index) {
             const int From = Shuffle.getMaskValue(Index);
             return From < 0 ? Clean : operand(From / Count, From % Count);
           });
  }

  bool visitIntrinsicInst(IntrinsicInst &Call) {
    if (!Call.doesNotAccessMemory() || Call.isConvergent())
      return false;
    switch (Call.getIntrinsicID()) {
    case Intrinsic::ptrmask:
    case Intrinsic::expect:
    case Intrinsic::arithmetic_fence:
      return keep();
    case Intrinsic::nvvm_d2i_lo:
      return regroup({operand(0, 0)}, 64);
    case Intrinsic::nvvm_d2i_hi:
      return regroup({Path.shift(Operation::ShiftRight, operand(0, 0), 64, 32)},
                     64);
    case Intrinsic::nvvm_lohi_i2d:
      return regroup({operand(0, 0), operand(1, 0)}, 32);
    case Intrinsic::nvvm_prmt:
      return each([&](unsigned) {
        return Path.add({Operation::Permute, 32, operand(0, 0), operand(1, 0),
                         nullptr, I.getOperand(2)});
      });
    case Intrinsic::bswap:
      return each([&](unsigned Index) {
        const unsigned Bits = Results[Index].Bits;
        Shadows Bytes =
            Path.regroup({operand(0, Index)}, Bits, CHAR_BIT, Bits / CHAR_BIT);
        std::reverse(Bytes.begin(), Bytes.end());
        return Path.regroup(Bytes, CHAR_BIT, Bits, 1)[0];
      });
    case Intrinsic::fshl:
    case Intrinsic::fshr:
      return funnelShift(Call.getIntrinsicID() == Intrinsic::fshl);
    case Intrinsic::ctpop:
    case Intrinsic::ctlz:
    case Intrinsic::cttz:
    case Intrinsic::bitreverse:
      return count();
    default:
      return followOtherIntrinsic(Call);
    }
  }

private:
  bool each(function_ref<Shadow(unsigned)> ResultAt) {
    Shadows Own;
    for (const unsigned Index : seq(Results.size()))
      Own.push_back(ResultAt(Index));
    Path.define(&I, std::move(Own));
    return true;
  }

  Shadow operand(unsigned Number, unsigned Index) {
    return Path.shadowOf(I.getOperand(Number), Index);
  }
  Shadow plain(unsigned Number, unsigned Index) {
    const Shadows All = Path.plainShadowsOf(I.getOperand(Number));
    return Index < All.size() ? All[Index] : Clean;
  }

  bool keep() {
    return each([&](unsigned Index) { return operand(0, Index); });
  }

  bool regroup(ArrayRef<Shadow> From, unsigned FromBits) {
    Shadows Own = Path.regroup(From, FromBits, Results[0].Bits, Results.size());
    // The last element of an integer such as an i96 is narrower.
    if (Results.back().Bits < Results[0].Bits)
      Own.back() = Path.truncated(Own.back(), Results.back().Bits);
    Path.define(&I, std::move(Own));
    return true;
  }

  /// Element by element, where an operand has as many as the result.
  bool mixOperands() {
    return each([&](unsigned Index) {
      SmallVector<Shadow> Operands;
      for (Value *Operand : I.operands()) {
        const size_t Count = elementsOf(Operand->getType(), Path.Layout).size();
        if (Count == Results.size())
          Operands.push_back(Path.shadowOf(Operand, Index));
        else
          append_range(Operands, Path.shadowsOf(Operand));
      }
      return Path.mix(Operands, Results[Index].Bits);
    });
  }

  Shadow binary(Operation Does, unsigned Bits, Value *Left, Value *Right,
                unsigned Index, uint8_t Flags = 0) {
    const bool NeedsValues =
        is_contained({Operation::And, Operation::Or, Operation::Multiply,
                      Operation::Compare},
                     Does);
    return Path.add({Does,
                     Bits,
                     Path.shadowOf(Left, Index),
                     Path.shadowOf(Right, Index),
                     Scalar(NeedsValues ? Left : nullptr, Index),
                     Scalar(NeedsValues ? Right : nullptr, Index),
                     {},
                     Flags});
  }

  /// `Old ^ ((Old ^ New) & Mask)` has no bit of Old where Mask is set.
  bool followMerge() {
    Value *Old = nullptr, *New = nullptr, *Mask = nullptr;
    if (Results.size() != 1 ||
        !match(&I, m_c_Xor(m_Value(Old),
                           m_c_And(m_c_Xor(m_Deferred(Old), m_Value(New)),
                                   m_Value(Mask)))))
      return false;
    const unsigned Bits = Results[0].Bits;
    Value *Kept = IRBuilder<>(&I).CreateNot(Mask);
    return each([&](unsigned) {
      const Shadow OfOld = binary(Operation::And, Bits, Old, Kept, 0),
                   OfNew = binary(Operation::And, Bits, New, Mask, 0);
      return Path.join(Path.join(OfOld, OfNew, Bits), Path.shadowOf(Mask),
                       Bits);
    });
  }

  bool withValues(Operation Does) {
    return each([&](unsigned Index) {
      return binary(Does, Results[Index].Bits, I.getOperand(0), I.getOperand(1),
                    Index);
    });
  }

  Shadow decided(Shadow Result, Shadow Decider, unsigned Index) {
    Step Decision = {Operation::Decide, Results[Index].Bits, Result, Decider};
    Decision.IsReal = Results[Index].IsReal;
    return Decider ? Path.add(std::move(Decision)) : Result;
  }

  bool shift(Operation How) {
    return each([&](unsigned Index) {
      const Shadow Moved =
          Path.add({How, Results[Index].Bits, operand(0, Index), Clean, nullptr,
                    Scalar(I.getOperand(1), Index)});
      return decided(Moved, operand(1, Index), Index);
    });
  }

  /// The optimiser packs small structs into such integers, and cuts them up.
  bool shiftWide() {
    const APInt *Distance = nullptr;
    if (I.getType()->isVectorTy() || Results.empty() ||
        !match(I.getOperand(1), m_APInt(Distance)) ||
        Distance->urem(CHAR_BIT) ||
        Distance->uge(I.getType()->getIntegerBitWidth()))
      return true;
    Shadows Bytes = Path.regroup(Path.shadowsOf(I.getOperand(0)), 64, CHAR_BIT,
                                 Results.size() * 8);
    const size_t Count = Distance->getZExtValue() / CHAR_BIT;
    if (I.getOpcode() == Instruction::Shl)
      Bytes.insert(Bytes.begin(), Count, Clean);
    else
      Bytes.erase(Bytes.begin(), Bytes.begin() + Count);
    return regroup(Bytes, CHAR_BIT);
  }

  bool funnelShift(bool IsLeft) {
    const APInt *Given = nullptr;
    if (!match(I.getOperand(2), m_APInt(Given)))
      return count();
    return each([&](unsigned Index) {
      const unsigned Bits = Results[Index].Bits, Distance = Given->urem(Bits);
      const unsigned Up = IsLeft ? Distance : Bits - Distance;
      const Shadow High =
          Path.shift(Operation::ShiftLeft, operand(0, Index), Bits, Up);
      return Path.join(
          High,
          Path.shift(Operation::ShiftRight, operand(1, Index), Bits, Bits - Up),
          Bits);
    });
  }

  bool count() {
    return each([&](unsigned Index) {
      const unsigned Bits = Results[Index].Bits;
      Shadows Whole;
      for (Value *Operand : cast<CallInst>(I).args())
        Whole.push_back(Path.add(
            {Operation::Count,
             std::clamp(Operand->getType()->getScalarSizeInBits(), 1U, 64U),
             Path.shadowOf(Operand, Index)}));
      return Path.mix(Whole, Bits);
    });
  }

  bool followOtherIntrinsic(IntrinsicInst &Call) {
    const StringRef Name = Call.getCalledFunction()->getName();
    if (!Name.starts_with("llvm.nvvm.") || Call.arg_empty())
      return mixOperands();
    // Two numbers are packed, the first into the upper half.
    if (Name.starts_with("llvm.nvvm.ff2") && Name.contains("x2")) {
      const unsigned Bits = Path.Layout.getTypeSizeInBits(I.getType()) / 2;
      return regroup(
          {Path.mix({operand(1, 0)}, Bits), Path.mix({operand(0, 0)}, Bits)},
          Bits);
    }
    // It may pick some of an integer's bits, as `bfe` and `dp4a` do.
    return Call.getArgOperand(0)->getType()->isIntegerTy() &&
                   I.getType()->isIntOrIntVectorTy()
               ? count()
               : mixOperands();
  }

  /// Of the member at \p Indices of the first operand.
  unsigned firstElement(ArrayRef<unsigned> Indices) const {
    unsigned First = 0;
    Type *Outer = I.getOperand(0)->getType();
    for (const unsigned Index : Indices) {
      for (const unsigned Earlier : seq(Index))
        First += elementsOf(ExtractValueInst::getIndexedType(Outer, Earlier),
                            Path.Layout)
                     .size();
      Outer = ExtractValueInst::getIndexedType(Outer, Index);
    }
    return First;
  }

  bool insert(unsigned First) {
    const Shadows New = Path.shadowsOf(I.getOperand(1));
    return each([&](unsigned Index) {
      return Index - First < New.size() ? New[Index - First] : plain(0, Index);
    });
  }

  Instruction &I;
  Trail &Path;
  const SmallVector<Element, 1> Results;
};

} // namespace

bool followArithmetic(Instruction &I, Trail &Path) {
  Path.moveAfter(I);
  return ArithmeticFollower(I, Path).visit(I);
}

} // namespace cudasan
