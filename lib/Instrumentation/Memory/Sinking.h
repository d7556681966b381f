// Moves lookups and addresses down to where they are needed.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_MEMORY_SINKING_H
#define CUDASAN_INSTRUMENTATION_MEMORY_SINKING_H

#include "llvm/ADT/ArrayRef.h"

namespace llvm {
class BranchInst;
class DominatorTree;
class Function;
class LoopInfo;
} // namespace llvm

namespace cudasan {

/// Bounds take four registers for as long as they live. Each lookup goes to
/// the top of the last block before all its uses, but never into a loop.
void sinkLookUps(llvm::Function &F, const llvm::DominatorTree &Dominators,
                 const llvm::LoopInfo &Loops);

/// A group that compares indices needs no address before its branch, and each
/// would take two registers across it. This moves the addresses that are made
/// ahead of \p Branches, which are in reverse order.
void sinkAddresses(llvm::Function &F,
                   llvm::ArrayRef<llvm::BranchInst *> Branches);

/// Only the slow path of a tensor copy's check needs the copy's extent. This
/// moves its measurement there, with all that is computed from it.
void sinkTensorMeasures(llvm::Function &F);

} // namespace cudasan

#endif
