// Finds the reads of lifted PTX that its source may not have made.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_RACE_SPECULATION_H
#define CUDASAN_INSTRUMENTATION_RACE_SPECULATION_H

#include "llvm/Analysis/PostDominators.h"

namespace cudasan {

/// For `if (c) v = flag;` nvcc always reads a shared `flag`, and then selects.
/// That is harmless, and no race. So a read counts as speculated if it cannot
/// fault, and its value is only used under some condition.
bool mayBeSpeculated(const llvm::Instruction &Access,
                     const llvm::PostDominatorTree &PostDominators);

} // namespace cudasan

#endif
