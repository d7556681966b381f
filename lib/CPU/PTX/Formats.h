// Reads and rounds to PTX's floating-point formats.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_CPU_PTX_FORMATS_H
#define CUDASAN_CPU_PTX_FORMATS_H

#include "Operation.h"
#include "cudasan/ABI/CPURounding.h"

namespace cudasan::cpu {

/// A format as one instruction treats it. Arithmetic is on float, or on double
/// for .f64, and so is never narrower than the format.
struct Format {
  DataType Type;
  /// Subnormal inputs and results become zero.
  bool Flushes = false;
};

/// Takes a type and .ftz.
Format takeFormat(Operation &Op);
/// Takes .rn, .rz, .rm or .rp, each followed by \p Suffix.
std::optional<Rounding> takeRounding(Operation &Op,
                                     llvm::StringRef Suffix = "");

llvm::Value *decode(Operation &Op, llvm::Value *Bits, Format From);
inline llvm::Value *readFloat(Operation &Op, unsigned Index, Format From) {
  return decode(Op, Op.read(Index, From.Type), From);
}
/// Rounds a float or a double to the bits of a format.
llvm::Value *encode(Operation &Op, llvm::Value *Number, Format To,
                    Rounding Mode = Rounding::Nearest);

/// Applies .sat or .relu, which may come before rounding as well as after.
llvm::Value *applyClamp(Operation &Op, llvm::Value *Number);

/// The sum of two doubles, as one that rounds to \p Result as the exact sum
/// does.
llvm::Value *emitSumFor(Operation &Op, llvm::Value *A, llvm::Value *B,
                        DataType Result, Rounding Mode);

llvm::Value *toDouble(Operation &Op, llvm::Value *Number);
llvm::Value *toBits(Operation &Op, llvm::Value *Number);
llvm::Value *magnitude(Operation &Op, llvm::Value *Number);
llvm::Constant *numberLike(llvm::Value *Like, double Number);

} // namespace cudasan::cpu

#endif
