// The array subscripts that lead to an access, in code as Clang emits it.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_ANALYSIS_SUBSCRIPTS_H
#define CUDASAN_ANALYSIS_SUBSCRIPTS_H

#include "MemoryAccess.h"
#include "llvm/ADT/SmallVector.h"

#include <string>

namespace cudasan {

struct Subscript {
  llvm::Value *Index;
  uint64_t Extent;
  unsigned Dimension; ///< From 1.
  /// "'tile'", "'hits.ids'", or as much as is known.
  std::string Array;
};

struct SubscriptPath {
  /// In the order of the source, without constants that are in bounds.
  llvm::SmallVector<Subscript, 2> Subscripts;
  /// Whether those being in bounds keeps the access inside its variable, at an
  /// offset that is aligned.
  bool ProvesAccess = false;
};

/// Subscripts that are followed by pointer arithmetic only form an address, as
/// in `&a[N] - 1` or a flat walk, and are left out. So are flexible members.
SubscriptPath subscriptsOf(const MemoryAccess &Access);

/// The arguments that calls in \p F are sure to access, as `atomicAdd` does.
llvm::SmallVector<MemoryAccess, 0> accessesByCallees(llvm::Function &F);

} // namespace cudasan

#endif
