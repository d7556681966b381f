// A 64-bit address or offset as a constant plus a sum of scaled values.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "LinearForm.h"

#include "llvm/IR/DataLayout.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace cudasan {
namespace {

using Extension = LinearForm::Extension;
using Term = LinearForm::Term;

/// Whether widening the operands gives the same as widening the result.
bool distributes(const Value *Operation, Extension Widening) {
  auto *Wrapping = dyn_cast<OverflowingBinaryOperator>(Operation);
  if (Widening == Extension::None || !Wrapping)
    return true;
  return Widening == Extension::Signed ? Wrapping->hasNoSignedWrap()
                                       : Wrapping->hasNoUnsignedWrap();
}

uint64_t widen(const APInt &Value, Extension Widening) {
  return Widening == Extension::Signed ? Value.getSExtValue()
                                       : Value.getZExtValue();
}

/// Global addresses are the same as generic ones.
bool keepsAddress(const Value *V) {
  if (auto *Cast = dyn_cast<AddrSpaceCastOperator>(V))
    return std::max(Cast->getSrcAddressSpace(), Cast->getDestAddressSpace()) ==
           NVPTXAS::ADDRESS_SPACE_GLOBAL;
  auto *Cast = dyn_cast<IntToPtrInst>(V);
  return Cast && Cast->getSrcTy()->isIntegerTy(64) &&
         Cast->getAddressSpace() <= NVPTXAS::ADDRESS_SPACE_GLOBAL;
}

class Decomposer {
public:
  enum class Narrow : uint8_t { Split, SplitAndSmall, Whole };

  Decomposer(const DataLayout &Layout, Narrow Values)
      : Layout(Layout), Values(Values) {}

  LinearForm run(ArrayRef<Term> Sum) {
    Pending.assign(Sum);
    // An expression is a graph, which can be exponential as a tree.
    for (unsigned Budget = 128; !Pending.empty(); Budget -= Budget > 0) {
      const Term Next = Pending.pop_back_val();
      if (!Budget || !(splitPointer(Next) || splitInteger(Next)))
        addLeaf(Next);
    }
    erase_if(Form.Terms, [](const Term &T) { return !T.Scale; });
    return std::move(Form);
  }

private:
  bool splitPointer(const Term &T) {
    if (keepsAddress(T.Leaf) || (Values == Narrow::SplitAndSmall &&
                                 isa<AddrSpaceCastOperator>(T.Leaf))) {
      Pending.push_back(
          {cast<User>(T.Leaf)->getOperand(0), Extension::None, T.Scale});
      return true;
    }
    auto *GEP = dyn_cast<GEPOperator>(T.Leaf);
    SmallMapVector<Value *, APInt, 4> Indices;
    APInt Constant(64, 0);
    if (!GEP || Layout.getIndexTypeSizeInBits(GEP->getType()) != 64 ||
        !GEP->collectOffset(Layout, 64, Indices, Constant))
      return false;
    Form.Constant += T.Scale * Constant.getZExtValue();
    Pending.push_back({GEP->getPointerOperand(), Extension::None, T.Scale});
    for (const auto &[Index, Stride] : Indices)
      Pending.push_back({Index,
                         Index->getType()->isIntegerTy(64) ? Extension::None
                                                           : Extension::Signed,
                         T.Scale * Stride.getZExtValue()});
    return true;
  }

  bool splitInteger(const Term &T) {
    const APInt *C = nullptr;
    Value *X = nullptr;
    Value *Y = nullptr;
    auto Push = [&](Value *Part, uint64_t Factor) {
      Pending.push_back({Part, T.Widening, T.Scale * Factor});
    };
    const bool StaysSmall = Values == Narrow::SplitAndSmall &&
                            T.Widening == Extension::Signed &&
                            T.Leaf->getType()->isIntegerTy(32);
    if (StaysSmall && match(T.Leaf, m_Trunc(m_Value(X))) &&
        X->getType()->isIntegerTy(64)) {
      Pending.push_back({X, Extension::None, T.Scale});
      return true;
    }
    if (!(StaysSmall || distributes(T.Leaf, T.Widening)) ||
        (Values == Narrow::Whole && T.Widening != Extension::None))
      return false;
    if (match(T.Leaf, m_APInt(C))) {
      Form.Constant += T.Scale * widen(*C, T.Widening);
    } else if (match(T.Leaf, m_AddLike(m_Value(X), m_Value(Y)))) {
      Push(X, 1);
      Push(Y, 1);
    } else if (match(T.Leaf, m_Sub(m_Value(X), m_Value(Y)))) {
      Push(X, 1);
      Push(Y, -1);
    } else if (match(T.Leaf, m_Mul(m_Value(X), m_APInt(C)))) {
      Push(X, widen(*C, T.Widening));
    } else if (match(T.Leaf, m_Shl(m_Value(X), m_APInt(C))) && C->ult(64)) {
      Push(X, uint64_t{1} << C->getZExtValue());
    } else if (T.Widening == Extension::None &&
               match(T.Leaf, m_PtrToIntSameSize(Layout, m_Value(X)))) {
      Push(X, 1);
    } else if (T.Widening != Extension::Unsigned &&
               match(T.Leaf, m_SExtLike(m_Value(X)))) {
      Pending.push_back({X, Extension::Signed, T.Scale});
    } else if (match(T.Leaf, m_ZExt(m_Value(X)))) {
      Pending.push_back({X, Extension::Unsigned, T.Scale});
    } else {
      return false;
    }
    return true;
  }

  void addLeaf(const Term &T) {
    for (Term &Known : Form.Terms)
      if (Known.Leaf == T.Leaf && Known.Widening == T.Widening) {
        Known.Scale += T.Scale;
        return;
      }
    Form.Terms.push_back(T);
  }

  const DataLayout &Layout;
  const Narrow Values;
  SmallVector<Term, 8> Pending;
  LinearForm Form;
};

} // namespace

LinearForm LinearForm::of(Value *Position, const DataLayout &Layout) {
  return Decomposer(Layout, Decomposer::Narrow::Split)
      .run({{Position, Extension::None, 1}});
}

LinearForm LinearForm::ofSmall(Value *Position, const DataLayout &Layout) {
  return Decomposer(Layout, Decomposer::Narrow::SplitAndSmall)
      .run({{Position, Extension::None, 1}});
}

LinearForm LinearForm::ofOffset(Value *Position, Value *Start,
                                const DataLayout &Layout) {
  return Decomposer(Layout, Decomposer::Narrow::Whole)
      .run({{Position, Extension::None, 1},
            {Start, Extension::None, UINT64_MAX}});
}

bool LinearForm::hasSameTerms(const LinearForm &Other) const {
  return std::is_permutation(Terms.begin(), Terms.end(), Other.Terms.begin(),
                             Other.Terms.end());
}

} // namespace cudasan
