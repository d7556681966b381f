// Traces an integer address back to the pointer that it was made from.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_MEMORY_ADDRESSTRACER_H
#define CUDASAN_INSTRUMENTATION_MEMORY_ADDRESSTRACER_H

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SmallVector.h"

namespace llvm {
class Value;
} // namespace llvm

namespace cudasan {

/// The integers that \p V is computed from.
llvm::SmallVector<llvm::Value *, 2> inputsOf(llvm::Value *V);

/// Traces the addresses of one space. Its results are null where it cannot.
class AddressTracer {
public:
  explicit AddressTracer(unsigned Space);

  /// A block's own shared memory stands for its cluster's.
  unsigned space() const { return Space; }
  /// The pointer whose address is exactly \p V.
  llvm::Value *convertedPointer(llvm::Value *V) const;
  /// A pointer to the object that \p Address was computed from.
  llvm::Value *anchorOf(llvm::Value *Address);

private:
  bool involvesAddress(llvm::Value *V) const;
  llvm::SmallVector<llvm::Value *, 2> sourcesOf(llvm::Value *V) const;
  llvm::Value *emitChoice(llvm::Value *V);

  unsigned Space;
  llvm::DenseMap<llvm::Value *, llvm::Value *> Choices;
};

} // namespace cudasan

#endif
