// Keeps a warp together where a function waits at the block's barrier.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_RECONVERGENCE_H
#define CUDASAN_INSTRUMENTATION_RECONVERGENCE_H

#include "llvm/IR/Function.h"

namespace cudasan {

/// Lanes that a slow path has parted can enter a function one group at a time.
/// As ptxas compiles a `barrier.sync` there, each group counts as a whole warp,
/// and the barrier opens early. So the lanes first wait for each other.
void reconvergeAtBarriers(llvm::Function &F);

} // namespace cudasan

#endif
