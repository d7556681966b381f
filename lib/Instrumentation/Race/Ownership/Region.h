// The bytes of one object that some accesses may touch, and whether each of
// those bytes belongs to one thread.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_RACE_OWNERSHIP_REGION_H
#define CUDASAN_INSTRUMENTATION_RACE_OWNERSHIP_REGION_H

#include "IndexForm.h"

namespace cudasan {

/// An address is a start plus a stride times a count for each of some levels,
/// like the digits of a number. For `C[row * N + col]` in `float`s, these are
/// threadIdx.x with stride 4, blockIdx.x with `4 * blockDim.x`, and so on. If
/// each stride is beyond all that the levels below it span, then an address
/// tells its digits, and so its thread.
class Region {
public:
  /// None if a stride is negative, or bits of an id are used twice.
  static std::optional<Region> of(const IndexForm &Address, uint64_t Size,
                                  llvm::ArrayRef<IndexBound> Bounds);

  /// Takes in \p Other's accesses too, if its threads have the same strides.
  bool merge(const Region &Other);
  bool hasSameOffsets(const Region &Other) const;
  bool hasSameShape(const Region &Other) const;

  struct Facts {
    /// No two threads touch the same byte.
    llvm::Value *IsOwned;
    /// The offsets are from the object's start. Null if there is no end.
    llvm::Value *HasRange, *Begin, *End;
  };
  Facts emit(Uniforms &Symbols) const;

private:
  struct Level {
    bool operator==(const Level &Other) const {
      return Stride == Other.Stride && Bits == Other.Bits &&
             Count == Other.Count;
    }

    Product Stride;
    /// Of an id. None for a loop or an offset, which any thread may have.
    std::optional<Counter> Bits;
    /// Of an offset. 0 for a loop, which only a Cap can bound.
    uint64_t Count = 0;
    /// It comes from the accesses' constant offsets, which no Cap includes.
    bool IsOffset = false;
  };
  /// `col < N` keeps the levels of `col` within `Unit * (N - 1)` together.
  struct Cap {
    bool operator==(const Cap &Other) const {
      return Strides == Other.Strides && Unit == Other.Unit &&
             Limit == Other.Limit;
    }

    llvm::SmallVector<Product, 3> Strides;
    Product Unit;
    Sum Limit;
  };

  void addCap(const IndexForm &Address, const IndexBound &Bound);
  /// Returns the least offset.
  Sum addOffsetLevels(llvm::SmallVectorImpl<Level> &All) const;
  llvm::Value *emitSpan(llvm::ArrayRef<Level> Some, Uniforms &Symbols) const;
  llvm::Value *emitUsesEveryId(Uniforms &Symbols) const;

  /// No two have one stride.
  llvm::SmallVector<Level, 4> Levels;
  llvm::SmallVector<Cap, 2> Caps;
  /// Bits of ids that are zero in all threads that make the accesses.
  llvm::SmallVector<Counter, 2> Pinned;
  llvm::SmallVector<Sum, 1> Offsets;
  /// See IndexForm::Assumes.
  llvm::SmallVector<llvm::Value *, 1> Assumes;
  uint64_t Size = 0;
  unsigned ExactBits = 0;
};

} // namespace cudasan

#endif
