// Checks a 32-bit index in place of the address that is made from it.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_CORE_INDEXCHECK_H
#define CUDASAN_INSTRUMENTATION_CORE_INDEXCHECK_H

#include "DeviceRuntime.h"

namespace cudasan {

/// An offset of Index * Scale + Constant bytes, in which nothing can overflow.
struct ScaledIndex {
  /// That of \p Position from \p Start, if it has this form.
  static std::optional<ScaledIndex>
  of(llvm::Value *Position, llvm::Value *Start, const llvm::DataLayout &Layout);

  /// With 32 bits.
  llvm::Value *emitIndex(llvm::IRBuilderBase &Builder) const;

  llvm::Value *Index;
  bool IsSigned;
  int32_t Scale, Constant;
};

/// Whether the bytes from \p Low to \p High after \p Position are within the
/// static \p Object. Null unless an index decides that.
llvm::Value *emitIndexIsInBounds(llvm::IRBuilderBase &Builder,
                                 llvm::Value *Position, int64_t Low,
                                 int64_t High, const Origin &Object);

} // namespace cudasan

#endif
