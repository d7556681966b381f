// Gives device code what it needs to keep track of the device heap.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_FAULTS_HEAPTRACKING_H
#define CUDASAN_RUNTIME_HOST_FAULTS_HEAPTRACKING_H

#include "../Device.h"

namespace cudasan {

/// Enlarges the heap by what the blocks' records and their quarantine may take,
/// and fills in the abi::HeapState at \p State.  If it cannot, blocks go
/// unchecked.
void startHeapTracking(Device &Gpu, uint64_t State);
void stopHeapTracking(Device &Gpu, uint64_t State);

} // namespace cudasan

#endif
