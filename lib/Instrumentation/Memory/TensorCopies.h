// Describes the bytes that a tensor copy touches, from its map.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_MEMORY_TENSORCOPIES_H
#define CUDASAN_INSTRUMENTATION_MEMORY_TENSORCOPIES_H

#include "Analysis/MemoryAccess.h"
#include "llvm/Analysis/LoopInfo.h"

namespace cudasan {

/// Emits the addresses and sizes of both sides, for a copy with coordinates.
/// The sizes are zero where the host has not told of the map.
void describeTensorCopy(const AsyncOperation &Operation, const BulkCopy &Copy,
                        llvm::SmallVectorImpl<MemoryAccess> &Found);

/// A map among a kernel's arguments never changes. This takes its lookups out
/// of loops, and returns whether it found any.
bool hoistLookUpsOfConstantMaps(llvm::Function &F, const llvm::LoopInfo &Loops);

/// The global side of a copy is measured only if its tensor is not wholly
/// within one object, which is rare. If \p Size is such a measure, this returns
/// the integer that tells whether it is needed.
llvm::Value *mayOverrunTensor(llvm::Value *Size);

} // namespace cudasan

#endif
