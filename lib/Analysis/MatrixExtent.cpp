// The bytes that a thread's address covers in a matrix load or store.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "MatrixExtent.h"

#include "PTX/Parser.h"
#include "llvm/IR/IntrinsicsNVPTX.h"

using namespace llvm;

namespace cudasan {
namespace {

bool consumeNumber(StringRef &Word, StringRef Letter, unsigned &Number) {
  return Word.consume_front(Letter) && !Word.consumeInteger(10, Number);
}

} // namespace

Value *emitRowSize(IRBuilderBase &Builder, ArrayRef<StringRef> Words) {
  constexpr unsigned RowSize = 16;
  constexpr unsigned WarpSize = 32;
  unsigned Matrices = 0;
  for (StringRef Word : Words)
    consumeNumber(Word, "x", Matrices);
  if (!Matrices)
    return nullptr;
  const unsigned Rows = Matrices * (is_contained(Words, "m16n16") ? 16 : 8);
  if (Rows >= WarpSize)
    return Builder.getInt64(RowSize);
  Value *Lane =
      Builder.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_laneid, {});
  return Builder.CreateSelect(
      Builder.CreateICmpULT(Lane, Builder.getInt32(Rows)),
      Builder.getInt64(RowSize), Builder.getInt64(0));
}

Value *emitTileSize(IRBuilderBase &Builder, ArrayRef<StringRef> Words,
                    Value *Stride) {
  unsigned M = 0;
  unsigned N = 0;
  unsigned K = 0;
  unsigned Bits = 0;
  for (StringRef Word : Words) {
    Bits = std::max(Bits, ptx::bitsOfType(Word));
    if (consumeNumber(Word, "m", M) && consumeNumber(Word, "n", N))
      consumeNumber(Word, "k", K);
  }
  if (!M || !N || !K || !Bits)
    return nullptr;
  // A is M by K, B is K by N, and C and D are M by N.
  unsigned Lines = is_contained(Words, "b") ? K : M;
  unsigned Length = is_contained(Words, "a") ? K : N;
  if (is_contained(Words, "col"))
    std::swap(Lines, Length);

  Value *Step = Stride ? Builder.CreateZExt(Stride, Builder.getInt64Ty())
                       : Builder.getInt64(Length);
  Value *Elements =
      Builder.CreateAdd(Builder.CreateMul(Step, Builder.getInt64(Lines - 1)),
                        Builder.getInt64(Length));
  return Builder.CreateLShr(Builder.CreateMul(Elements, Builder.getInt64(Bits)),
                            3);
}

} // namespace cudasan
