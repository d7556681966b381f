// Makes checks fit in with the instructions of Hopper's warp groups.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_WARPGROUPS_H
#define CUDASAN_INSTRUMENTATION_WARPGROUPS_H

#include "llvm/IR/Function.h"

namespace cudasan {

/// A thread must not call or exit while a `wgmma.mma_async` of its warp runs.
/// If a path that some threads take alone does so, ptxas waits after every
/// multiplication instead (its message C7518). So when a check beside one
/// fails in any thread, this has the whole warp wait first. The warp then takes
/// the slow path of a memory check together.
void waitBeforeSlowPaths(llvm::Function &F);

/// ptxas refuses a kernel that both makes a call and moves registers between
/// its warps with `setmaxnreg`. Without those, each warp keeps what it starts
/// with.
void dropRegisterMoves(llvm::Function &F);

} // namespace cudasan

#endif
