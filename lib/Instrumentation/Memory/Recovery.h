// Makes an access depend on its checks, so that a kernel can go on without it.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_MEMORY_RECOVERY_H
#define CUDASAN_INSTRUMENTATION_MEMORY_RECOVERY_H

#include "Analysis/MemoryAccess.h"
#include "Instrumentation/Core/Marker.h"

namespace cudasan {

/// Other threads may wait for a matrix, barrier or bulk operation, so those
/// cannot be left out.
bool canBeDropped(const MemoryAccess &Access);

/// \p Pointer if \p Passed, and otherwise abi::DroppedAddress, whose accesses
/// fail their own checks without a report.
llvm::Value *emitDroppedUnless(llvm::IRBuilderBase &Builder,
                               llvm::Value *Passed, llvm::Value *Pointer);

/// Unless \p Passed, a store is dropped and a load gives zero.
void dropUnless(llvm::Value *Passed, const MemoryAccess &Access);

} // namespace cudasan

#endif
