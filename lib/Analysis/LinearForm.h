// A 64-bit address or offset as a constant plus a sum of scaled values.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_ANALYSIS_LINEARFORM_H
#define CUDASAN_ANALYSIS_LINEARFORM_H

#include "llvm/ADT/SmallVector.h"

#include <cstdint>

namespace llvm {
class DataLayout;
class Value;
} // namespace llvm

namespace cudasan {

struct LinearForm {
  /// How a narrower value becomes 64 bits.
  enum class Extension : uint8_t { None, Signed, Unsigned };

  struct Term {
    llvm::Value *Leaf; ///< An integer or a pointer.
    Extension Widening;
    uint64_t Scale;

    bool operator==(const Term &Other) const {
      return Leaf == Other.Leaf && Widening == Other.Widening &&
             Scale == Other.Scale;
    }
  };

  // All arithmetic is modulo 2^64.
  llvm::SmallVector<Term, 4> Terms;
  uint64_t Constant = 0;

  static LinearForm of(llvm::Value *Position, const llvm::DataLayout &Layout);
  /// Right only in the lowest bits, and so in the distance between two small
  /// positions: `int`s may wrap round, and pointers change their address space.
  static LinearForm ofSmall(llvm::Value *Position,
                            const llvm::DataLayout &Layout);
  /// That of \p Position less \p Start, in which narrow values stay whole.
  static LinearForm ofOffset(llvm::Value *Position, llvm::Value *Start,
                             const llvm::DataLayout &Layout);

  /// Whether the two forms differ only in their constants.
  bool hasSameTerms(const LinearForm &Other) const;
};

} // namespace cudasan

#endif
