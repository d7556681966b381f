// Finds the plain reads that only decide whether to try an atomic.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_RACE_PEEKS_H
#define CUDASAN_INSTRUMENTATION_RACE_PEEKS_H

#include "Analysis/Reachability.h"
#include "llvm/ADT/SmallPtrSet.h"

namespace llvm {
class Instruction;
} // namespace llvm

namespace cudasan {

/// In `if (Table[I] == Empty) atomicCAS(&Table[I], Empty, Key);` the read may
/// be stale, since the atomic tests the word again. So it does not race with
/// other threads' atomics. A read counts as such a peek if an atomic that tests
/// again may follow it on the same object, with no block barrier in between.
/// Either may be in another function, as they are in unoptimised code.
llvm::SmallPtrSet<llvm::Instruction *, 16> findPeeks(llvm::Module &M,
                                                     const Reachability &Calls);

} // namespace cudasan

#endif
