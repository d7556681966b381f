// What a check may move up over, so as to share an earlier check's branch.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_MEMORY_CHECKMOTION_H
#define CUDASAN_INSTRUMENTATION_MEMORY_CHECKMOTION_H

#include "llvm/ADT/DenseMap.h"
#include "llvm/IR/Instructions.h"

#include <optional>

namespace cudasan {

/// An `if`, with or without an `else`, whose sides are single short blocks.
struct Hammock {
  struct Side {
    llvm::BasicBlock *Block;
    llvm::BranchInst *Branch;
    /// Whether it runs when the branch's condition is true.
    bool IsTaken;
  };
  llvm::SmallVector<Side, 2> Sides;
  llvm::BasicBlock *Join;
};

class CheckMotion {
public:
  /// Whether neither the program nor another warp could tell that a check moved
  /// up over \p I. That holds of a shuffle or a matrix instruction, and not of
  /// a barrier or a call.
  bool mayCross(llvm::Instruction &I);
  /// Whether, besides, some lanes of a warp may run a copy of \p I.
  bool mayCopy(const llvm::Instruction &I) const;

  /// The one that \p Block ends in, if checks may cross its sides.
  std::optional<Hammock> hammockAfter(llvm::BasicBlock &Block);
  /// Whether a check in \p Block, or in the hammock that it ends in, may move
  /// to its top.
  bool leadsToMarker(llvm::BasicBlock &Block);

private:
  /// By the inline PTX or the intrinsic that is called.
  llvm::DenseMap<const llvm::Value *, bool> IsCrossable;
};

} // namespace cudasan

#endif
