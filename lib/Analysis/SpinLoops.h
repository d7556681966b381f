// Finds loops that may wait for a flag in global memory.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_ANALYSIS_SPINLOOPS_H
#define CUDASAN_ANALYSIS_SPINLOOPS_H

namespace llvm {
class Function;
} // namespace llvm

namespace cudasan {

/// Whether a FlagAccess that polls can decide when a loop of \p F ends. Callees
/// are not looked into. A lock, `while (atomicCAS(p, 0, 1));`, is such a loop.
/// An update is not, since it needs nothing of other threads:
///
///   do { Old = Seen; Seen = atomicCAS(p, Old, f(Old)); } while (Seen != Old);
bool hasSpinLoop(llvm::Function &F);

} // namespace cudasan

#endif
