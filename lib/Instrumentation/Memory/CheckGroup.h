// Plans which neighbouring markers share one branch.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_MEMORY_CHECKGROUP_H
#define CUDASAN_INSTRUMENTATION_MEMORY_CHECKGROUP_H

#include "Span.h"

#include <vector>

namespace cudasan {

/// Markers that are all reached if the first is, or that have a size of zero
/// where they are not. Whatever they need is computed before the first.
struct CheckGroup {
  struct Member {
    Marker Check;
    unsigned Span;
    int64_t Distance; ///< From its span's leader.
  };

  llvm::SmallVector<Span, 1> Spans;
  llvm::SmallVector<Member> Members;
  /// Under recovery, the failure path has its own copy of the code up to here,
  /// so that only that copy has to redirect accesses.
  llvm::Instruction *CopiedUpTo = nullptr;
  /// Where this i1 is true, no member can fail. It may be null.
  llvm::Value *IsSafe = nullptr;
};

/// Moves address arithmetic up where that lets markers be grouped. \p Entry may
/// be null.
std::vector<CheckGroup> planGroups(llvm::Function &F,
                                   const BoundedEntry *Entry);

} // namespace cudasan

#endif
