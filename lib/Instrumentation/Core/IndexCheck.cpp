// Checks a 32-bit index in place of the address that is made from it.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "IndexCheck.h"

#include "Analysis/LinearForm.h"
#include "cudasan/ABI/Bounded.h"
#include "llvm/Analysis/InstSimplifyFolder.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace cudasan {

std::optional<ScaledIndex> ScaledIndex::of(Value *Position, Value *Start,
                                           const DataLayout &Layout) {
  const LinearForm Offset = LinearForm::ofOffset(Position, Start, Layout);
  if (Offset.Terms.size() != 1)
    return std::nullopt;
  const LinearForm::Term &Term = Offset.Terms.front();
  if (Term.Widening == LinearForm::Extension::None ||
      Term.Leaf->getType()->getIntegerBitWidth() > 32 ||
      !isInt<30>(Offset.Constant) || !isUInt<30>(Term.Scale))
    return std::nullopt;
  return ScaledIndex{Term.Leaf, Term.Widening == LinearForm::Extension::Signed,
                     static_cast<int32_t>(Term.Scale),
                     static_cast<int32_t>(Offset.Constant)};
}

Value *ScaledIndex::emitIndex(IRBuilderBase &Builder) const {
  return Builder.CreateIntCast(Index, Builder.getInt32Ty(), IsSigned);
}

Value *emitIndexIsInBounds(IRBuilderBase &At, Value *Position, int64_t Low,
                           int64_t High, const Origin &Object) {
  const DataLayout &Layout = At.GetInsertBlock()->getDataLayout();
  const auto Offset = ScaledIndex::of(Position, Object.Begin, Layout);
  if (!Offset || !match(Object.Begin, m_Zero()) || !isInt<30>(Low) ||
      !isInt<30>(High) || Low == High)
    return nullptr;
  const abi::RangeRequest Asked = {
      0,
      Offset->IsSigned ? abi::Operand::SignedIndex
                       : abi::Operand::UnsignedIndex,
      Offset->Scale, static_cast<int32_t>(Low + Offset->Constant),
      static_cast<int32_t>(High + Offset->Constant)};
  auto *End = dyn_cast<ConstantInt>(Object.End);
  const abi::Range Fixed =
      abi::rangeOf(Asked, 0, {0, End ? End->getSExtValue() : 0});

  IRBuilder<InstSimplifyFolder> Builder(
      At.GetInsertBlock(), At.GetInsertPoint(), InstSimplifyFolder(Layout));
  Builder.SetCurrentDebugLocation(At.getCurrentDebugLocation());
  Value *Count = nullptr;
  if (End && isUInt<32>(Fixed.Count)) {
    Count = Builder.getInt32(Fixed.Count);
  } else if (Value *Bytes = nullptr;
             isPowerOf2_32(Asked.Scale) &&
             match(Object.End, m_ZExt(m_Value(Bytes))) &&
             Bytes->getType()->isIntegerTy(32)) {
    // Dynamic shared memory, which is far too small for this to overflow.
    const int64_t Spare = Asked.Scale - Asked.High - Fixed.First * Asked.Scale;
    Count = Builder.CreateLShr(
        Builder.CreateBinaryIntrinsic(
            Intrinsic::smax,
            Builder.CreateAdd(Bytes,
                              ConstantInt::getSigned(Bytes->getType(), Spare)),
            Builder.getInt32(0)),
        Log2_32(Asked.Scale));
  } else {
    return nullptr;
  }
  return Builder.CreateICmpULT(
      Builder.CreateSub(Offset->emitIndex(Builder),
                        Builder.getInt32(static_cast<uint32_t>(Fixed.First))),
      Count);
}

} // namespace cudasan
