// What an atomic read-modify-write does to its word.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_ANALYSIS_ATOMICUPDATE_H
#define CUDASAN_ANALYSIS_ATOMICUPDATE_H

#include "llvm/IR/IRBuilder.h"

#include <optional>

namespace cudasan {

/// One in any spelling: an instruction, an intrinsic, or inline PTX.
struct AtomicUpdate {
  enum class Kind : uint8_t {
    Swap,
    Exchange,
    MinOrMax,
    And,
    Or,
    Xor,
    Add,
    Other
  };

  static std::optional<AtomicUpdate> of(llvm::Instruction &I);

  /// Whether it is harmless to make it after a stale read has said that it is
  /// needed, as in `if (New < *Best) atomicMin(Best, New);`.
  bool testsAgain() const { return Is < Kind::Xor; }

  /// An integer that is not zero in each byte that the update is meant to
  /// change, or null for all. Code updates a byte or a short through its word.
  llvm::Value *emitChangedBits(llvm::IRBuilderBase &Builder) const;

  Kind Is;
  /// Null where they are not known. Only a Swap has an Expected value.
  llvm::Value *Given = nullptr, *Expected = nullptr;
};

/// Also true of a call of atomicCAS that has not been inlined.
bool isCompareAndSwap(llvm::Instruction &I);

} // namespace cudasan

#endif
