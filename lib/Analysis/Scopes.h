// Where a local variable, or a block carved out in device code, is dead.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_ANALYSIS_SCOPES_H
#define CUDASAN_ANALYSIS_SCOPES_H

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/Transforms/Utils/SSAUpdater.h"

#include <memory>

namespace llvm {
class CallInst;
class Instruction;
} // namespace llvm

namespace cudasan {

/// The calls behind cudasan::mark_live and mark_dead.
llvm::CallInst *asMarkLive(llvm::Value *V);
llvm::CallInst *asMarkDead(llvm::Value *V);

/// Whether an object's life ends at \p I.
bool endsLife(llvm::Instruction &I);

class Scopes {
public:
  /// Whether some path to \p At ends the life of \p Object and starts no other.
  bool mayBeDead(llvm::Value *Object, llvm::Instruction &At);
  /// Whether the path that was taken did; null if none can.
  llvm::Value *emitIsDead(llvm::Value *Object, llvm::Instruction &At);

private:
  struct Life {
    llvm::DenseMap<llvm::BasicBlock *,
                   llvm::SmallVector<llvm::Instruction *, 2>>
        Changes;
    llvm::SmallPtrSet<llvm::BasicBlock *, 8> LiveOnEntry;
    std::unique_ptr<llvm::SSAUpdater> IsDead;

    /// The latest start or end in the block of \p At, before it.
    llvm::Instruction *changeBefore(llvm::Instruction &At) const;
  };

  Life &lifeOf(llvm::Value *Object);

  llvm::DenseMap<llvm::Value *, Life> Lives;
};

} // namespace cudasan

#endif
