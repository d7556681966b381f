// Accesses at constant distances from each other, which one check can cover.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_MEMORY_SPAN_H
#define CUDASAN_INSTRUMENTATION_MEMORY_SPAN_H

#include "cudasan/Analysis/LinearForm.h"
#include "cudasan/Instrumentation/Memory/Marker.h"

namespace cudasan {

class Span {
public:
  explicit Span(Marker Leader);

  /// Takes in \p Other if it can, and returns the distance between the leaders.
  std::optional<int64_t> absorb(const Span &Other);

  Marker leader() const { return Leader; }
  const LinearForm &form() const { return Form; }

  /// Whether every access is within \p Object when the leader is at \p
  /// Position.
  llvm::Value *emitIsInBounds(llvm::IRBuilderBase &Builder,
                              llvm::Value *Position,
                              const Origin &Object) const;

private:
  Marker Leader;
  LinearForm Form;
  /// The bytes touched, relative to the leader's position.
  int64_t Low = 0;
  int64_t High = 0;
};

/// Whether \p Size bytes at \p Position are within \p Object.
llvm::Value *emitIsInBounds(llvm::IRBuilderBase &Builder, llvm::Value *Position,
                            llvm::Value *Size, const Origin &Object);

/// Whether any of those bytes is, or there are none.
llvm::Value *emitOverlaps(llvm::IRBuilderBase &Builder, llvm::Value *Position,
                          llvm::Value *Size, const Origin &Object);

llvm::Value *emitOffsetBy(llvm::IRBuilderBase &Builder, llvm::Value *Position,
                          int64_t Distance);

} // namespace cudasan

#endif
