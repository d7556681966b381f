// The forms of a warp's number and of a lane's, such as `threadIdx.x / 32`.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "IndexForm.h"

#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace cudasan {
namespace {

/// No side of a block has more threads than this many bits count.
constexpr unsigned ThreadBits = 10;

bool isOfThread(const IndexForm::Term &Each) {
  return Each.Counts.isId() && Each.Counts.Id < ThreadIds;
}

/// `(Whole & Mask) >> Shift`
std::optional<IndexForm> bitsInBlock(const IndexForm::Term &Whole,
                                     uint64_t Mask, uint64_t Shift) {
  auto [Bits, Stride] = Whole;
  if (!isOfThread(Whole) || !Stride.Symbols.empty() ||
      !isPowerOf2_64(Stride.Factor))
    return std::nullopt;
  const unsigned Top = std::min(Bits.High, ThreadBits),
                 Place = Log2_64(Stride.Factor);
  if (Bits.Low >= Top || Place + Top - Bits.Low >= Counter::IdBits)
    return std::nullopt;
  const uint64_t Kept = maskTrailingOnes<uint64_t>(Top - Bits.Low) << Place &
                        Mask & UINT64_MAX << Shift;
  unsigned First = 0, Width = 0;
  if (!isShiftedMask_64(Kept, First, Width))
    return std::nullopt;
  Bits.Low += First - Place;
  if (Bits.Low + Width < ThreadBits)
    Bits.High = Bits.Low + Width;
  IndexForm Form;
  Form.Terms.push_back({Bits, {int64_t{1} << (First - Shift)}});
  return Form;
}

} // namespace

std::optional<IndexForm> IndexForms::ofBits(Value *V) {
  Value *Whole = nullptr;
  uint64_t Mask = UINT64_MAX, Shift = 0;
  // Signs do not matter, since the forms that are accepted are never negative.
  if (const APInt *By = nullptr; match(V, m_SDiv(m_Value(Whole), m_Power2(By))))
    Shift = By->logBase2();
  else if (match(V, m_SRem(m_Value(Whole), m_Power2(By))))
    Mask = By->getZExtValue() - 1;
  else if (!match(V, m_And(m_Value(Whole), m_ConstantInt(Mask))) &&
           !match(V, m_Shr(m_Value(Whole), m_ConstantInt(Shift))))
    return std::nullopt;
  const std::optional<IndexForm> Form = of(Whole);
  if (!Form || !Form->Offset.empty() || Shift >= Counter::IdBits - 1)
    return std::nullopt;
  std::optional<IndexForm> Bits =
      Form->Terms.size() == 1 ? bitsInBlock(Form->Terms.front(), Mask, Shift)
                              : ofBitsInGrid(*Form, Mask, Shift);
  if (Bits)
    append_range(Bits->Assumes, Form->Assumes);
  return Bits;
}

/// `(blockIdx.x * blockDim.x + threadIdx.x) / 32` is
/// `blockIdx.x * (blockDim.x / 32) + threadIdx.x / 32`, if 32 divides
/// blockDim.x.
std::optional<IndexForm> IndexForms::ofBitsInGrid(const IndexForm &Whole,
                                                  uint64_t Mask,
                                                  uint64_t Shift) {
  if (Whole.Terms.size() != 2)
    return std::nullopt;
  const bool IsThreadFirst = isOfThread(Whole.Terms.front());
  const IndexForm::Term &Thread = Whole.Terms[!IsThreadFirst],
                        &Block = Whole.Terms[IsThreadFirst];
  const uint64_t LowBits = Mask == UINT64_MAX ? Shift : bit_width(Mask);
  std::optional<IndexForm> Form = bitsInBlock(Thread, Mask, Shift);
  if (!Form || !Block.Counts.isId() || isOfThread(Block) ||
      !(Thread.Stride == Product()) || LowBits > ThreadBits)
    return std::nullopt;

  EntryBuilder &Builder = Symbols.builder();
  Value *Stride = Symbols.emit(Block.Stride);
  Value *Divides = Builder.CreateIsNull(
      Builder.CreateAnd(Stride, maskTrailingOnes<uint64_t>(LowBits)));
  // The sum must not wrap round.
  constexpr uint64_t Largest = INT32_MAX - (1U << ThreadBits);
  Value *Fits = Builder.CreateICmpULE(
      Builder.CreateMul(Stride, Symbols.emitCountOf(Block.Counts.Id)),
      Builder.getInt64(Largest));
  Form->Assumes.push_back(Builder.CreateAnd(Divides, Fits));
  if (Mask == UINT64_MAX)
    Form->Terms.push_back(
        {Block.Counts,
         Block.Stride.Symbols.empty()
             ? Product{Block.Stride.Factor >> Shift}
             : Symbols.symbolFor(Builder.CreateLShr(Stride, Shift))});
  return Form;
}

} // namespace cudasan
