// Moves shadow lookups to where their bounds are needed.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_MEMORY_LOOKUPPLACEMENT_H
#define CUDASAN_INSTRUMENTATION_MEMORY_LOOKUPPLACEMENT_H

namespace llvm {
class DominatorTree;
class Function;
class LoopInfo;
} // namespace llvm

namespace cudasan {

/// Bounds take four registers for as long as they live. Each lookup goes to
/// the top of the last block before all its uses, but never into a loop.
void sinkLookUps(llvm::Function &F, const llvm::DominatorTree &Dominators,
                 const llvm::LoopInfo &Loops);

} // namespace cudasan

#endif
