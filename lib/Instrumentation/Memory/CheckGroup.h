// Plans which neighbouring markers share one branch.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_MEMORY_CHECKGROUP_H
#define CUDASAN_INSTRUMENTATION_MEMORY_CHECKGROUP_H

#include "Span.h"

#include <vector>

namespace cudasan {

/// Markers of one block, all of which are reached if the first is. Whatever
/// the spans' leaders need is computed before the first.
struct CheckGroup {
  struct Member {
    Marker Check;
    unsigned Span;
    int64_t Distance; ///< From its span's leader.
  };

  llvm::SmallVector<Span, 1> Spans;
  llvm::SmallVector<Member> Members;
  /// If not null, the precise path has its own copy of the code up to here. A
  /// store that could be seen after a fault has to happen before a later member
  /// is reported; and under recovery, only that copy has to redirect accesses.
  llvm::Instruction *CopiedUpTo = nullptr;
};

/// Moves address arithmetic up the block where that lets markers be grouped.
std::vector<CheckGroup> planGroups(llvm::BasicBlock &Block);

} // namespace cudasan

#endif
