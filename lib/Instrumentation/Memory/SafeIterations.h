// Lets a pipelined loop skip its checks in the iterations that cannot fail.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_MEMORY_SAFEITERATIONS_H
#define CUDASAN_INSTRUMENTATION_MEMORY_SAFEITERATIONS_H

#include "CheckGroup.h"
#include "llvm/IR/PassManager.h"

namespace cudasan {

/// Sets CheckGroup::IsSafe for the groups in loops with `cp.async`, bulk copies
/// or `wgmma`.
///
/// versionLoops cannot serve such a loop. It has barriers, so all threads have
/// to run the same copy of it. And it fetches ahead, so its last iterations
/// have addresses beyond their arrays, under predicates that are false. So
/// each thread works out, ahead of the loop, for how many iterations all its
/// addresses stay in bounds, whatever the predicates are. Only the iterations
/// after those are checked.
void findSafeIterations(llvm::Function &F,
                        llvm::MutableArrayRef<CheckGroup> Groups,
                        llvm::FunctionAnalysisManager &Analyses);

} // namespace cudasan

#endif
