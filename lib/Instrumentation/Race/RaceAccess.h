// The accesses that take part in races.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_RACE_RACEACCESS_H
#define CUDASAN_INSTRUMENTATION_RACE_RACEACCESS_H

#include "Analysis/MemoryAccess.h"
#include "Analysis/Synchronization.h"
#include "Instrumentation/Core/Findings.h"

namespace cudasan {

struct RaceAccess : MemoryAccess {
  /// Those of \p F that the options ask for.
  static llvm::SmallVector<RaceAccess, 0> allIn(llvm::Function &F,
                                                ModuleState &State);

  abi::Touch touch() const;
  /// There, a volatile access races with no more than an atomic does.
  abi::Touch touchInGlobal() const;
  /// Bits of abi::AccessMark.
  uint32_t marks() const;
  bool isTracked() const { return How != Synchronization::Strength::Untracked; }

  Synchronization::Strength How;
  /// Only where it could race.
  Spaces May;
  /// For the write of a `cp.async`, the pointer that it copies from.
  llvm::Value *CopiedFrom = nullptr;
  /// See findPeeks. Only checkRaces sets it.
  bool IsPeek = false;
};

} // namespace cudasan

#endif
