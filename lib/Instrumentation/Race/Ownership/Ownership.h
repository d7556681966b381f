// Proves, as a thread starts, that some of the kernel's accesses cannot race in
// this launch. They then need no check and no shadow, whatever their size.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_RACE_OWNERSHIP_OWNERSHIP_H
#define CUDASAN_INSTRUMENTATION_RACE_OWNERSHIP_OWNERSHIP_H

#include "Instrumentation/Core/ModuleState.h"

namespace cudasan {

/// Puts the proofs at the start of \p Kernel, and notes on each access which
/// one is for it. It has to come before loops are unrolled, which hides the
/// strides. An access that loses its note to the optimiser is simply checked.
void proveOwnership(llvm::Function &Kernel, ModuleState &State);

/// Finds those proofs again, and lets go of them when it ends.
class OwnershipProofs {
public:
  /// \p AreApart tells that the host has found the pointer arguments to be in
  /// different allocations.
  OwnershipProofs(llvm::Function &F, bool AreApart);
  OwnershipProofs(const OwnershipProofs &) = delete;
  ~OwnershipProofs();

  /// Whether \p Access is proven safe in this launch. Null if it has no proof.
  llvm::Value *of(const llvm::Instruction &Access) const;
  /// Where all proofs are known. Null if there are none.
  llvm::Instruction *end() const {
    return Holders.empty() ? nullptr : Holders.back();
  }

private:
  llvm::SmallVector<llvm::CallInst *> Holders;
  llvm::DenseMap<uint64_t, llvm::Value *> ByNumber;
};

} // namespace cudasan

#endif
