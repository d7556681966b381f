// Accesses at constant distances from each other, which one check can cover.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_MEMORY_SPAN_H
#define CUDASAN_INSTRUMENTATION_MEMORY_SPAN_H

#include "Analysis/LinearForm.h"
#include "Instrumentation/Core/IndexCheck.h"
#include "Instrumentation/Core/Marker.h"

namespace cudasan {

class BoundedEntry;

/// That of an access which has one size or none.
struct FixedSize {
  int64_t Bytes;
  /// Null if the access is always made.
  llvm::Value *UnlessZero;
};

/// The size of an access such as `@p ld.v4.b32`: 16 if p holds, and else 0.
struct PredicatedSize {
  static std::optional<PredicatedSize> of(llvm::Value *Size);
  llvm::Value *Predicate;
  uint64_t Bytes;
};

class Span {
public:
  explicit Span(Marker Leader);

  /// Takes in \p Other if it can, and returns the distance between the leaders.
  std::optional<int64_t> absorb(const Span &Other);

  Marker leader() const { return Leader; }
  /// Otherwise its checks may fail where every access is within bounds.
  bool isExact() const;

  /// The bytes from the lowest that is touched to the highest; 0 if the sizes
  /// are not fixed.
  uint64_t extent() const { return High - Low; }
  /// The lowest byte that is touched, relative to the leader's position.
  int64_t low() const { return Low; }

  /// The leader's position as an offset from its root, or from the start of
  /// its static object, if the check is made on that index.
  std::optional<ScaledIndex> index(const BoundedEntry *Entry) const;

  /// Whether every access is within its object. \p Entry may be null.
  llvm::Value *emitIsInBounds(llvm::IRBuilderBase &Builder,
                              BoundedEntry *Entry) const;

  /// The same, but also true where an inexact span's accesses are not made.
  llvm::Value *emitIsExactlyInBounds(llvm::IRBuilderBase &Builder,
                                     BoundedEntry *Entry) const;

  /// Whether they would be within \p Object, were the leader at \p Position.
  llvm::Value *emitIsInBounds(llvm::IRBuilderBase &Builder,
                              llvm::Value *Position,
                              const Origin &Object) const;

private:
  llvm::Value *emitUnlessSkipped(llvm::IRBuilderBase &Builder,
                                 llvm::Value *Passes) const;

  Marker Leader;
  /// Only for distances.
  LinearForm Shape;
  std::optional<FixedSize> Size;
  /// The bytes touched, relative to the leader's position.
  int64_t Low = 0;
  int64_t High = 0;
};

} // namespace cudasan

#endif
